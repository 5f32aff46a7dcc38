"""What makes launches one kernel. Grouping, pairing, labels and anchors all rest on it."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.result import Kernel
from ncu_topdown.text import names
from ncu_topdown.text.paths import without_folders

WARP_SIZE = 32


class Identity(NamedTuple):
    """None is unknown: exports hold no code, and some results no shared memory."""

    function: str  # the demangled name, in one spelling
    grid: tuple[int, ...] | None
    block: tuple[int, ...] | None
    registers: int | None
    shared_bytes: int | None
    code: str | None
    gpu: str | None

    @property
    def warps(self) -> int | None:
        return math.ceil(math.prod(self.block) / WARP_SIZE) if self.block else None

    @property
    def shape(self) -> tuple[object, ...]:
        return self.grid, self.block

    @property
    def build(self) -> tuple[object, ...]:
        """What the compiler made, whatever the launch."""
        return self.function, self.registers, self.code

    def anchor(self) -> str:
        return "k-" + hashlib.blake2b(ascii(tuple(self)).encode(), digest_size=6).hexdigest()


@dataclass(frozen=True)
class Known:
    """A kernel as it is told from others, before or after its analysis. No time is part of it."""

    identity: Identity
    name: str
    demangled_name: str
    label: str = ""
    tag: str | None = None
    first_launch: int | None = None
    launches: int = 1
    operation: str | None = None  # a library kernel's
    # The user's lines that launch one, by number and by text. An edit may keep either.
    lines: frozenset[tuple[str | None, int | None]] = frozenset()
    texts: frozenset[str] = frozenset()


def of_launch(facts: Facts) -> Identity:
    launch = facts.launch
    return Identity(
        function=_spelling(launch.demangled_name),
        grid=launch.grid,
        block=launch.block,
        registers=facts.whole(Input.REGISTERS),
        shared_bytes=facts.whole(Input.OWN_SHARED_BYTES),
        code=launch.code_digest,
        gpu=launch.gpu,
    )


def of_kernel(kernel: Kernel) -> Known:
    setup, sites = kernel.setup, kernel.call_sites if kernel.operation else ()
    identity = Identity(
        function=_spelling(kernel.demangled_name),
        grid=setup.grid,
        block=setup.block,
        registers=setup.registers,
        shared_bytes=setup.shared_bytes,
        code=setup.code_digest,
        gpu=setup.gpu,
    )
    return Known(
        identity=identity,
        name=kernel.name,
        demangled_name=kernel.demangled_name,
        label=kernel.label or kernel.name,
        tag=kernel.tag,
        first_launch=kernel.first_launch,
        launches=kernel.launches,
        operation=kernel.operation,
        lines=frozenset((at.file, at.line) for at in sites),
        texts=frozenset(at.text for at in sites if at.text),
    )


def tags(functions: Sequence[str], ranges: Sequence[Sequence[Sequence[str]]]) -> list[str | None]:
    """For each kernel, given the NVTX ranges of each of its launches: the innermost range around
    all of them that holds no other variant of its function, if there are others."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for function, launches in zip(functions, ranges, strict=True):
        seen[function].update({name for launch in launches for name in launch})
    variants = Counter(functions)

    def tag(function: str, launches: Collection[Sequence[str]]) -> str | None:
        first, *others = launches
        around = set(first).intersection(*others) if variants[function] > 1 else set()
        return next((n for n in reversed(first) if n in around and seen[function][n] == 1), None)

    return list(map(tag, functions, ranges))


def _spelling(demangled: str) -> str:
    return names.canonical(without_folders(demangled))
