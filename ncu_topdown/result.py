"""The result of an analysis. Its JSON form has exactly these fields."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from ncu_topdown import hooks

SCHEMA_VERSION = 1
CALLER = "caller"  # the role of a location that only leads to the line to change
RANGE = "range"  # the id of a part that is an NVTX range
ONLY_TIMED = "only_timed"  # the warning on a kernel that `collect --heaviest` did not profile
VerdictKind = Literal["at_limit", "throughput", "latency", "underfilled", "unknown"]
Confidence = Literal["high", "medium", "low"]
Outcome = Literal["faster", "slower", "unchanged", "unknown"]
# Bounds that a stored result is checked against when it is read.
Positive = Annotated[float, Meta(gt=0, le=1e100)]
Share = Annotated[float, Meta(ge=0, le=1.000001)]
Nanoseconds = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Record(Struct, frozen=True, kw_only=True):
    """Plain, immutable data."""


class Notice(Record, frozen=True, kw_only=True):
    """A warning about the data, with the command that mends it where one does."""

    code: str
    message: str
    command: str | None = None


class Location(Record, frozen=True, kw_only=True):
    """A source line or, without line info, an instruction."""

    file: str | None
    line: int | None
    share: Share | None = None  # of the stall or waste that is being located
    text: str | None = None
    sass: str | None = None
    offset: int | None = None  # of `sass`, in bytes from the kernel's first instruction
    role: str = ""
    library: bool = False
    inlined_from: str | None = None  # the line in a library or a wrapper that this one leads to
    waited_at: int | None = None  # the line whose instruction stalled, where that is another
    url: str | None = None
    called_from: tuple[str, ...] = ()  # in an inlined function: the calls that carry its share


class Reading(Record, frozen=True, kw_only=True):
    """A named value of this kernel, as a number and as it is shown."""

    label: str
    value: float | None
    text: str


class Node(Record, frozen=True, kw_only=True):
    """A branch of the top-down tree. `share` is of the whole kernel."""

    id: str
    share: Share | None
    children: tuple[Node, ...] = ()
    title: str = ""
    share_of_parent: Share | None = None
    modelled: bool = False
    meaning: str = ""
    helps: str = ""
    formula: str = ""
    inputs: tuple[Reading, ...] = ()
    evidence: tuple[Reading, ...] = ()
    locations: tuple[Location, ...] = ()
    causes: tuple[str, ...] = ()

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()


class Speedup(Record, frozen=True, kw_only=True):
    """Old time over new time."""

    estimate: Positive
    low: Positive
    high: Positive


class Example(Record, frozen=True, kw_only=True):
    language: str
    code: str


class Knob(Record, frozen=True, kw_only=True):
    """A tuning parameter to turn. The tile and the step count elements."""

    name: Literal["tile", "step", "warps", "stages"]
    direction: Literal["up", "down"]
    now: int | None = None  # as far as the report shows it
    suggested: int | None = None
    factor: float | None = None  # the value to try over the one now, which may be unknown
    parameters: tuple[str, ...] = ()  # the sides of a Triton kernel's tile that change


class Finding(Record, frozen=True, kw_only=True):
    """One root cause, and what fixing it would gain."""

    cause: str
    speedup: Speedup | None
    locations: tuple[Location, ...] = ()
    rule: str = ""
    topic: str = ""  # the cause in a few words
    title: str = ""
    problem: str = ""
    evidence: tuple[str, ...] = ()
    fix: str = ""
    trade_off: str = ""
    examples: tuple[Example, ...] = ()
    reasoning: str = ""
    confidence: Confidence = "medium"
    alternatives: tuple[str, ...] = ()  # titles of other fixes that lift the same limit
    alternative_fixes: tuple[Finding, ...] = ()  # those that are no step of the plan, in full
    redesign: bool = False  # changes the precision, or needs what the problem may not have
    knobs: tuple[Knob, ...] = ()  # best first


class Step(Record, frozen=True, kw_only=True):
    """A fix in the plan. `speedup` is that of all steps so far; the finding's is this step's."""

    cause: str
    speedup: Speedup
    duration_ns: Nanoseconds | None  # after it
    finding: Finding


class Headroom(Record, frozen=True, kw_only=True):
    """The duration over that of the necessary work alone."""

    estimate: Positive
    low: Positive
    high: Positive
    best_ns: Nanoseconds
    bound: str  # the unit whose necessary work takes longest
    summary: str = ""


class Gap(Record, frozen=True, kw_only=True):
    """The part of the headroom that the plan leaves unexplained, and what fills it."""

    factor: Positive
    limiter: str  # the id of a unit or of a wait
    summary: str = ""
    locations: tuple[Location, ...] = ()


class Suspect(Record, frozen=True, kw_only=True):
    """A cause that the totals hint at, and that the report has too little to confirm."""

    cause: str
    title: str
    hint: str


class Region(Record, frozen=True, kw_only=True):
    """A function or a loop, with all that it holds or calls. The first is the kernel."""

    kind: Literal["function", "loop"]
    share: Share
    name: str = ""
    parent: int | None = None  # index into `regions`
    file: str | None = None
    first_line: int | None = None
    last_line: int | None = None
    instructions: float | None = None  # warp instructions executed
    trips: float | None = None  # a loop's iterations as compiled, per thread and entry
    stall: str | None = None  # the main one
    callers: tuple[str, ...] = ()  # those that may have called it, where the report does not say


class Verdict(Record, frozen=True, kw_only=True):
    kind: VerdictKind
    summary: str
    limiter: str | None = None  # a unit's id, or "latency"
    limiter_title: str | None = None
    limiter_kind: Literal["memory", "compute"] | None = None


class Unit(Record, frozen=True, kw_only=True):
    """How busy a hardware unit is, as a share of its peak."""

    id: str
    title: str
    busy: Share
    attainable: float


class Roofline(Record, frozen=True, kw_only=True):
    """The kernel against DRAM and the arithmetic pipe that it uses most, per second."""

    pipe: str
    operations: Positive
    peak_operations: Positive
    bytes: Positive
    peak_bytes: Positive
    is_float: bool = False  # its operations are known not to be on integers


class Series(Record, frozen=True, kw_only=True):
    """How busy a unit is, in equal steps from the kernel's start to its end."""

    id: str
    title: str
    busy: Annotated[tuple[Share, ...], Meta(min_length=1, max_length=10_000)]


class SassLine(Record, frozen=True, kw_only=True):
    offset: int
    text: str
    share: Share
    executed: float | None


class SourceLine(Record, frozen=True, kw_only=True):
    """A line with the share of the kernel's PC samples that it is to blame for."""

    file: str | None
    line: int | None
    text: str | None
    share: Share
    stall: str | None = None
    library: bool = False
    sass: tuple[SassLine, ...] = ()
    url: str | None = None


class ListedLine(Record, frozen=True, kw_only=True):
    """A line of the whole source. Other lines are named by file and number."""

    text: str | None
    share: float
    stall: str | None = None
    in_kernel: bool = True  # or in a function that it calls
    waste: tuple[str, ...] = ()
    waited_at: tuple[tuple[str, int], ...] = ()  # the lines that wait for its result
    waits_for: tuple[tuple[str, int], ...] = ()
    sass: tuple[SassLine, ...] = ()
    instructions: int = 0  # that ran; `sass` may hold only the hottest
    url: str | None = None


class ListedFile(Record, frozen=True, kw_only=True):
    name: str
    library: bool
    lines: Mapping[int, ListedLine]  # by number, in order
    length: int | None = None  # in lines, where its text is known


class Listed(tuple[SourceLine, ...]):
    """Hot lines that carry the whole source. Only the page shows that, so it is no field."""

    _files: Iterable[ListedFile] = ()

    @classmethod
    def of(cls, hot: Iterable[SourceLine], files: Iterable[ListedFile]) -> Listed:
        """`files` is gone through when a page first asks for them."""
        listed = cls(hot)
        listed._files = files
        return listed

    @property
    def files(self) -> tuple[ListedFile, ...]:
        self._files = tuple(self._files)
        return self._files

    def __reduce__(self) -> tuple[object, ...]:
        return Listed.of, (tuple(self), self.files)


class Setup(Record, frozen=True, kw_only=True):
    """How a launch was run and measured."""

    gpu: str | None = None
    compute_capability: str | None = None
    clock_hz: float | None = None
    clock_control: str | None = None
    cache_control: str | None = None
    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    registers: int | None = None
    dram_bytes: float | None = None
    written_bytes: float | None = None
    shared_bytes: int | None = None  # per block, static and dynamic
    resident_blocks: int | None = None  # per SM, as far as they fit
    occupancy: float | None = None  # achieved
    code_digest: str | None = None  # of the function's machine code; exports have none


class Kernel(Record, frozen=True, kw_only=True):
    """The launches of one variant of a function, with one shape; the median one is analysed."""

    name: str
    demangled_name: str
    launches: int
    duration_ns: Nanoseconds | None
    total_duration_ns: Nanoseconds | None
    verdict: Verdict
    tree: Node
    findings: tuple[Finding, ...] = ()  # local fixes, then redesigns; each gain is its own alone
    minor_findings: tuple[Finding, ...] = ()  # real, but not worth fixing now
    warnings: tuple[Notice, ...] = ()
    label: str = ""  # short, and distinct within the result
    workload: Literal["kernel", "range", "graph"] = "kernel"
    share_of_time: Share | None = None
    min_duration_ns: Nanoseconds | None = None
    max_duration_ns: Nanoseconds | None = None
    duration_stdev_ns: float | None = None
    vendor: str | None = None
    nvtx: tuple[str, ...] = ()
    setup: Setup = Setup()
    units: tuple[Unit, ...] = ()
    roofline: Roofline | None = None
    source: tuple[SourceLine, ...] = ()
    code_analysed: bool = False
    headroom: Headroom | None = None
    plan: tuple[Step, ...] = ()
    gap: Gap | None = None
    suspects: tuple[Suspect, ...] = ()
    regions: tuple[Region, ...] = ()
    timeline: tuple[Series, ...] = ()
    id: Annotated[str, Meta(pattern=r"^[\w-]*$")] = ""  # from its identity; its anchor in the page
    tag: str | None = None  # the NVTX range that tells it from the function's other variants
    first_launch: int | None = None  # its position among the launches
    durations_ns: tuple[Nanoseconds, ...] = ()  # the known ones, in launch order
    operation: str | None = None  # what a library's kernel does, in the field's words
    operators: tuple[str, ...] = ()  # PyTorch's, that launch it or that Inductor fused into it
    call_sites: tuple[Location, ...] = ()  # the user's lines that launch it, by their time
    # The fixes between kernels that change it. Each gain is that of all the launches in the fix.
    between: tuple[Finding, ...] = ()

    @property
    def best(self) -> Finding | None:
        """The first finding or, without any, the first fix between kernels that changes it."""
        return next(iter(self.findings or self.between), None)

    @property
    def first_fix(self) -> Finding | None:
        """The first finding or, where two limits tie and no fix pays alone, the two steps that
        lift them, as one."""
        if self.findings or not self.plan[1:]:
            return next(iter(self.findings), None)
        first, second = self.plan[0].finding, self.plan[1]
        then = second.finding.title[:1].lower() + second.finding.title[1:]
        title = f"{first.title}, then {then}"
        return structs.replace(first, title=title, speedup=second.speedup)


class Opportunity(Record, frozen=True, kw_only=True):
    """A fix that the user can make, by the time that it saves the application. Of `kernel` scope,
    it is that kernel's best finding, which has the words. No launch counts in two."""

    kernel: int  # index into `kernels`; of several, the one with the most time in the fix
    cause: str
    title: str
    saved_ns: int
    share_of_time: Share
    scope: Literal["kernel", "program"] = "kernel"
    locations: tuple[Location, ...] = ()  # the user's own lines, then the callers of the first
    saved_low_ns: int | None = None
    saved_high_ns: int | None = None
    kernels: tuple[int, ...] = ()  # all that it changes
    ranges: tuple[str, ...] = ()  # the innermost NVTX ranges of its launches, by their time
    rule: str = ""
    problem: str = ""
    evidence: tuple[str, ...] = ()
    fix: str = ""
    trade_off: str = ""
    examples: tuple[Example, ...] = ()
    confidence: Confidence = "medium"
    redesign: bool = False
    duration_ns: Nanoseconds | None = None  # of the launches that it changes


class Part(Record, frozen=True, kw_only=True):
    """Some of a program's launches: an NVTX range, a line of the user's, or a kind of work."""

    title: str
    duration_ns: Nanoseconds
    share_of_time: Share
    launches: int
    headroom: Positive | None = None  # were each launch to do only its necessary work
    id: str = ""  # a kind of work's, or "range"
    location: Location | None = None  # of a line
    operator: str | None = None  # the one that takes most of a line's time
    shapes: str | None = None  # of that operator's tensors
    backward_ns: Nanoseconds = 0  # the part of the duration that is autograd's
    children: tuple[Part, ...] = ()  # of a range: the ranges in it, and its own lines


class Program(Record, frozen=True, kw_only=True):
    """Where the GPU time of many launches goes. Each list has the longest first."""

    duration_ns: Nanoseconds
    launches: int
    kinds: tuple[Part, ...] = ()
    ranges: tuple[Part, ...] = ()  # a tree; empty without NVTX ranges
    lines: tuple[Part, ...] = ()  # empty without call stacks
    order: tuple[int, ...] = ()  # each launch's index into `kernels`
    notes: tuple[Notice, ...] = ()  # what the report cannot show, and how to record it


class NodeChange(Record, frozen=True, kw_only=True):
    """Time under a branch of the tree. A comparison's branches sum to the two durations."""

    id: str
    title: str
    old_ns: float
    new_ns: float


class ResourceChange(Record, frozen=True, kw_only=True):
    id: Literal["registers", "shared_bytes", "resident_blocks"]
    old: int
    new: int
    text: str


class KernelChange(Record, frozen=True, kw_only=True):
    """A kernel against its baseline."""

    kernel: int  # index into `kernels`
    baseline: Kernel
    matched_by: Literal["name", "shape", "function", "renamed", "user"]
    outcome: Outcome
    speedup: Positive | None  # of the mean launch
    noise: float | None  # relative; from repeated launches, where there are some
    summary: str
    time: tuple[NodeChange, ...] = ()
    fixed: tuple[Finding, ...] = ()
    new: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    warnings: tuple[Notice, ...] = ()
    lessened: tuple[Finding, ...] = ()  # the baseline's findings that are still there, but minor
    resources: tuple[ResourceChange, ...] = ()
    old_ns: float | None = None  # the mean launch, on each side
    new_ns: float | None = None


class Gate(Record, frozen=True, kw_only=True):
    limit_percent: float | None  # for each kernel; None where only the total is gated
    passed: bool
    message: str
    total_limit_percent: float | None = None


class Totals(Record, frozen=True, kw_only=True):
    """One side of a comparison."""

    duration_ns: Nanoseconds  # of all launches whose time is known
    launches: int
    compared_share: Share  # of that time


class Comparison(Record, frozen=True, kw_only=True):
    summary: str
    baseline_inputs: tuple[str, ...] = ()
    changes: tuple[KernelChange, ...] = ()
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    gate: Gate | None = None
    totals: Totals | None = None
    baseline_totals: Totals | None = None
    # Of all GPU time. None where launches are lost, or only the number of repeats differs.
    speedup: Positive | None = None
    outcome: Outcome = "unknown"


class Variant(Record, frozen=True, kw_only=True):
    """One alternative for a job. Of several kernels, the heaviest gives the resources."""

    label: str
    duration_ns: Nanoseconds | None
    ratio: Positive | None  # its time over the best one's
    kernels: Annotated[tuple[int, ...], Meta(min_length=1)]  # indices, heaviest first
    registers: int | None = None
    shared_bytes: int | None = None
    occupancy: float | None = None
    limiter: str | None = None
    headroom: Positive | None = None
    reason: str = ""  # why it is slower than the best


class Inputs(tuple[str, ...]):
    """File names that remember their paths, so that no output replaces an input. Paths can hold
    a user's name, and so are no field."""

    paths: tuple[Path, ...] = ()

    @classmethod
    def of(cls, names: Iterable[str], paths: Iterable[Path]) -> Inputs:
        inputs = cls(names)
        inputs.paths = tuple(path.absolute() for path in paths)
        return inputs


class Result(Record, frozen=True, kw_only=True):
    """Everything known about the inputs. Kernels are ordered by total time, longest first, or
    as their variants are."""

    schema_version: int = SCHEMA_VERSION
    summary: str = ""
    inputs: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()
    kernels: tuple[Kernel, ...]
    opportunities: tuple[Opportunity, ...] = ()
    comparison: Comparison | None = None
    variants: tuple[Variant, ...] = ()  # fastest first
    program: Program | None = None  # with several kernels that are no variants

    @property
    def advised(self) -> Variant | None:
        """The variant that the advice is for: the fastest that is no library's, if there is one."""
        own = (v for v in self.variants if not self.kernels[v.kernels[0]].vendor)
        return next(own, self.variants[0] if self.variants else None)

    def _repr_html_(self) -> str:
        return hooks.notebook_html(self)
