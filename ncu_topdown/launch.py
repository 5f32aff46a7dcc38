"""What the readers hand to the analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Workload = Literal["kernel", "range", "graph"]
INSTRUCTION_BYTES = 16  # from Volta on


@dataclass(frozen=True)
class Wanted:
    """The part of a report that the rules read."""

    metrics: frozenset[str]
    prefixes: tuple[str, ...]  # of metric families, such as the stall reasons
    counters: frozenset[str]  # metrics with a value for each instruction
    timelines: tuple[str, ...] = ()  # the ends of the names of sampled metrics

    def includes(self, name: str) -> bool:
        return name in self.metrics or name.startswith(self.prefixes)


@dataclass(frozen=True)
class Frame:
    """A frame of the host's call stack. Native code without debug info has no file or line."""

    file: str
    line: int
    function: str = ""
    module: str = ""  # the binary, for native code


@dataclass(frozen=True)
class Launch:
    """One profiled launch. Metrics are in base units: ns, bytes, cycles, per second."""

    name: str
    demangled_name: str
    metrics: Mapping[str, float]
    workload: Workload = "kernel"
    gpu: str | None = None
    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    nvtx: tuple[str, ...] = ()
    opcodes: Mapping[str, float] = field(default_factory=dict)  # warp instructions executed
    busiest_parts: Mapping[str, str] = field(default_factory=dict)  # throughput: its sub-metric
    clock_control: str | None = None
    cache_control: str | None = None
    origin: tuple[int, int, int] | None = None  # file, block, action: where to find its code
    code_digest: str | None = None  # of its machine code
    stack: tuple[Frame, ...] = ()  # innermost first: Python's, or else the native one
    thread: int | None = None  # the host thread that launched it
    stream: int | None = None
    file_index: int = 0  # among the inputs; launches of different files never follow each other
    symbol: str | None = None  # the mangled name
    profile: "Launch | None" = None  # if this one was only timed: one of its kernel, in full


@dataclass(frozen=True)
class CallSite:
    """A line of device code, in a chain of inlined calls."""

    file: str
    line: int
    library: bool = False


@dataclass(frozen=True)
class CodeLine:
    """One machine instruction as the report holds it."""

    address: int
    text: str
    file: str | None
    line: int | None
    library: bool = False
    callers: tuple[CallSite, ...] = ()  # innermost first, where the binary says

    @property
    def chain(self) -> tuple[CallSite, ...]:
        """Its own line, then its callers."""
        own = [CallSite(self.file, self.line, self.library)] if self.file and self.line else []
        return (*own, *self.callers)


@dataclass(frozen=True)
class Code:
    """A launch's machine code. Each counter maps an address to its value there."""

    lines: tuple[CodeLine, ...]
    counters: Mapping[str, Mapping[int, float]]
    sources: Mapping[str, str]
    links: Mapping[str, str] = field(default_factory=dict)  # file: its address in a repository
    # By the end of a sampled metric's name: times in ns, each with the value up to then.
    timelines: Mapping[str, tuple[tuple[int, float], ...]] = field(default_factory=dict)
