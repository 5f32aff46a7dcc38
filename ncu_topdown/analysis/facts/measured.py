"""Resolve the names in rule expressions for one launch, as it was measured."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from operator import attrgetter

from ncu_topdown.analysis import vendors
from ncu_topdown.analysis.code import Program, classes_of, unknown_share
from ncu_topdown.analysis.facts import instructions
from ncu_topdown.analysis.facts.code import CODE, LOOP
from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.facts.registry import Fact, Namespace
from ncu_topdown.launch import Launch
from ncu_topdown.model.constants import TABLE, Constants
from ncu_topdown.model.quantities import Quantity
from ncu_topdown.rulebook import schema
from ncu_topdown.rulebook.book import FALLBACK_GPU, Rulebook
from ncu_topdown.rulebook.expressions import Value, expression

MAX_VALUE = 1e30  # a larger one is a counter's overflow
MAX_INPUT = 1e18  # fits a 64-bit integer
_TRITON = re.compile(r"\btriton\b|\btl\.")
RATIOS, SAMPLES = "stall_ratios", "stall_samples"
# What holds of code that is not disassembled, beside its counters.
UNDECODED_FACTS = frozenset({"code.instructions", "code.has_lines", "inst.samples"})
LAUNCH: Namespace["Facts"] = Namespace("launch", "The launch")
CONSTANT: Namespace[Constants] = Namespace(
    "constant", "The model's constants, at their likely values"
)
CONSTANT.facts |= {
    name: Fact("number", "", entry.meaning, attrgetter(name)) for name, entry in TABLE.items()
}


class Facts:
    """Call it with a name for that name's value, which is computed once."""

    def __init__(self, launch: Launch, book: Rulebook, program: Program | None) -> None:
        self.launch = launch
        self.book = book
        self.program = program
        self._values: dict[str, Value] = {}
        self._sites: dict[str, dict[int, float] | None] = {}

    def __call__(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = self._resolve(name)
        return self._values[name]

    def number(self, source: str | float) -> float | None:
        return expression(source).number(self)

    def input(self, name: Quantity) -> float | None:
        value = self.number(self.book.rules.inputs[name])
        return value if value is not None and 0 <= value < MAX_INPUT else None

    def whole(self, name: Quantity) -> int | None:
        return None if (value := self.input(name)) is None else round(value)

    @cached_property
    def capability(self) -> float | None:
        major, minor = self.input(Input.MAJOR), self.input(Input.MINOR)
        return None if major is None or minor is None else round(major + minor / 10, 1)

    @cached_property
    def stalls(self) -> dict[str, float]:
        """Each reason's share of warp time. They are normalised by their sum, so all or none."""
        return self.family(RATIOS) or self.family(SAMPLES, self.input(Input.FEW_SAMPLES) or 0)

    def site(self, name: str) -> dict[int, float] | None:
        """The positive weights of a site by instruction; None where the report cannot tell."""
        if name not in self._sites:
            site, program = self.book.rules.sites[name], self.program
            if program and (program.is_disassembled or not self._needs_opcodes(site)):
                self._sites[name] = instructions.weigh(site, program, self)
            else:
                self._sites[name] = None
        return self._sites[name]

    def family(self, family: str, least_total: float = 0) -> dict[str, float]:
        values = {
            reason: value
            for name, value in self.launch.metrics.items()
            if 0 <= value < MAX_VALUE and (reason := self.book.stall_reason(family, name))
        }
        required = {n.stall for n in self.book.rules.tree.values() if n.stall and not n.optional}
        total = math.fsum(values.values())  # whatever the order of the metrics
        if total <= least_total or not required <= values.keys():
            return {}
        return {reason: value / total for reason, value in values.items()}

    def _needs_opcodes(self, site: schema.Site) -> bool:
        plain = UNDECODED_FACTS | {f"inst.{counter}" for counter in self.book.rules.counters}
        used = {*expression(site.where).names, *expression(site.weight).names} - plain
        return bool(site.of) or any(name.startswith(instructions.PER_INSTRUCTION) for name in used)

    def _resolve(self, name: str) -> Value:
        rules = self.book.rules
        space, _, key = name.rpartition(".")
        match space:
            case "" if name in rules.metrics:
                return self._metric(name)
            case "" if name in rules.derived:
                return expression(rules.derived[name]).evaluate(self)
            case "":
                return self.book.thresholds.get(name)
            case "gpu":
                gpu, values = self.book.gpu(self.capability)
                return gpu.title if key == "title" else values.get(key)
            case "stall":
                return self.stalls.get(key, 0.0) if self.stalls else None
            case "busy":
                busy = self.number(rules.units[key].busy)
                return None if busy is None else max(0.0, min(busy, 1.0))
            case "op":
                return self._executed(key)
            case "site":
                weights = self.site(key)
                return None if weights is None else float(sum(weights.values()))
            case CODE.prefix | LOOP.prefix:
                program = self.program
                if program and (program.is_disassembled or name in UNDECODED_FACTS):
                    return (CODE if space == CODE.prefix else LOOP).value(key, program)
            case CONSTANT.prefix:
                return CONSTANT.value(key, Constants(overrides=rules.constants))
            case LAUNCH.prefix:
                return LAUNCH.value(key, self)
        return None

    def _metric(self, alias: str) -> float | None:
        """No count is negative, and no share is above 1."""
        rule = self.book.rules.metrics[alias]
        for name in (*rule.names, *rule.labels):
            if (value := self.launch.metrics.get(name)) is not None and 0 <= value < MAX_VALUE:
                return min(value / 100, 1.0) if rule.percent else value
        if (value := self.number(rule.otherwise)) is None or not 0 <= value < MAX_VALUE:
            return None
        return min(value, 1.0) if rule.percent else value

    def _executed(self, kind: str) -> float | None:
        """Totals by bare opcode cannot count a class that names modifiers."""
        counts, needs_modifiers = self.opcodes, r"\." in self.book.rules.opcodes.get(kind, "")
        if not counts or (needs_modifiers and not any("." in name for name in counts)):
            return None
        return float(sum(n for name, n in counts.items() if kind in classes_of(name, self.book)))

    @property
    def opcodes(self) -> Mapping[str, float]:
        """Executed instructions by opcode, with the modifiers where the report has them."""
        program = self.program
        counted = program.opcodes if program and program.is_disassembled else None
        return counted or self.launch.opcodes


@LAUNCH.number("threads")
def block_x(facts: Facts) -> int | None:
    """The block's first dimension."""
    return facts.launch.block[0] if facts.launch.block else None


@LAUNCH.flag
def is_kernel(facts: Facts) -> bool:
    """The result is one kernel, not a range or a graph."""
    return facts.launch.workload == "kernel"


@LAUNCH.flag
def is_vendor(facts: Facts) -> bool:
    """It is a library's kernel, by its name or by who launched it."""
    return bool(vendors.of_launch(facts.launch, facts.book))


@LAUNCH.flag
def stalls_sampled(facts: Facts) -> bool:
    """The stalls are split by PC samples, for want of stall ratios."""
    return bool(facts.stalls) and not facts.family(RATIOS)


@LAUNCH.flag
def gpu_known(facts: Facts) -> bool:
    """The GPU table lists its compute capability."""
    return facts.book.gpu(facts.capability)[0] is not facts.book.rules.gpus[FALLBACK_GPU]


@LAUNCH.flag
def is_triton(facts: Facts) -> bool | None:
    """Triton compiled it: its lines are Python's, and its name has no signature. Numba's has one,
    and the source of other Python DSLs does not mention Triton."""
    program = facts.program
    files = {line.file for line in program.lines if line.file} if program else ()
    if not (program and files):
        return None
    python = [program.sources.get(file) for file in files if file.endswith(".py")]
    mentions = any(not source or _TRITON.search(source) for source in python)
    return mentions and "(" not in facts.launch.demangled_name


@LAUNCH.flag
def is_geforce(facts: Facts) -> bool | None:
    """The GPU is a GeForce, which shares its chip with faster professional cards."""
    return "GeForce" in facts.launch.gpu if facts.launch.gpu else None


@LAUNCH.flag
def lacks_disassembly(facts: Facts) -> bool:
    """Its code was read, but NVIDIA's reader could not disassemble it."""
    return facts.program is not None and not facts.program.is_disassembled


@LAUNCH.number("share")
def unknown_opcodes(facts: Facts) -> float | None:
    """Executed instructions whose opcode is in no class, by the code or else by the totals."""
    return unknown_share(facts.opcodes, facts.book)


@LAUNCH.number("share")
def worst_percentage(facts: Facts) -> float:
    """The largest percentage that the rules read, before it is cut to 100."""
    percentages = (rule for rule in facts.book.rules.metrics.values() if rule.percent)
    names = (name for rule in percentages for name in (*rule.names, *rule.labels))
    return max((facts.launch.metrics.get(name, 0.0) / 100 for name in names), default=0.0)


@LAUNCH.flag
def cache_warm(facts: Facts) -> bool:
    """The profiler left data in the caches between passes (`--cache-control none`)."""
    return facts.launch.cache_control == "none"
