"""Resolve the names in the rules about programs, for one launch and for a stretch of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median_low

from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.analysis.facts.program import CALL, PROGRAM, RUN, Whole, convolves_one_channel
from ncu_topdown.analysis.host import Call, Timed
from ncu_topdown.program import profiles
from ncu_topdown.result import Kernel
from ncu_topdown.rulebook import programs
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.expressions import Lookup, Value, expression

PEAK_WITNESSES = 9  # the longest launches, whose median gives DRAM's peak
_TOTALS: dict[str, Callable[[list[float]], float]] = {"sum": math.fsum, "max": max, "min": min}


class Values:
    """The chosen launches that have a duration, in order, and the look-ups for them."""

    def __init__(
        self,
        calls: Sequence[Call],
        kernel_at: Mapping[int, int],
        kernels: Sequence[Kernel],
        book: Rulebook,
    ) -> None:
        """`kernel_at` gives the kernel of each chosen launch, by the launch's position."""
        self.book = book
        self.launches: list[Timed] = []
        self._facts: dict[int, Facts] = {}
        latest: dict[object, Call] = {}
        for call in calls:
            # The ranks in one report have threads of their own, but number their streams alike.
            stream = call.launch.file_index, call.launch.thread, call.launch.stream
            previous, latest[stream] = latest.get(stream), call
            facts = Facts(profiles.completed(call.launch), book, None)
            if call.position in kernel_at and (duration := facts.input(Input.DURATION)):
                kernel = kernels[index := kernel_at[call.position]]
                best = duration / kernel.headroom.estimate if kernel.headroom else None
                self.launches.append(Timed(call, index, kernel.label, duration, best, previous))
                self._facts[call.position] = facts
        self.total = math.fsum(each.duration for each in self.launches)
        self.at = {each.call.position: each for each in self.launches}
        self.whole = Whole(
            flags=frozenset().union(*(each.flags for each in calls)),
            has_own_kernels=not all(each.is_library for each in calls),
            has_backward=any(
                each.is_backward or each.flags & {programs.GRADIENT, programs.IN_BACKWARD_CALL}
                for each in calls
            ),
            dram_peak=self._dram_peak(),
            has_single_channel=any(map(convolves_one_channel, calls)),
        )

    def of_launch(self, timed: Timed, before: Timed | None = None) -> Lookup:
        """`before` is the launch before it in its stretch, which `previous.NAME` reads."""
        known: dict[str, Value] = {}

        def lookup(name: str) -> Value:
            if name not in known:
                known[name] = self._resolve(timed, before, lookup, name)
            return known[name]

        return lookup

    def of_stretch(self, stretch: Sequence[Timed]) -> Lookup:
        members = list(map(self.of_launch, stretch, [None, *stretch]))
        longest = members[max(range(len(stretch)), key=lambda i: stretch[i].duration)]
        return partial(_over, stretch, members, longest, {})

    def _resolve(self, timed: Timed, before: Timed | None, lookup: Lookup, name: str) -> Value:
        space, _, key = name.rpartition(".")
        match space:
            case "" if name in self.book.rules.launch_values:
                return expression(self.book.rules.launch_values[name]).evaluate(lookup)
            case programs.IT:
                return float(key in timed.call.flags)
            case programs.ANYWHERE:
                return float(key in self.whole.flags)
            case programs.PREVIOUS:
                return self.of_launch(before)(key) if before else None
            case CALL.prefix:
                return CALL.value(key, timed)
            case PROGRAM.prefix:
                return PROGRAM.value(key, self.whole)
        return self._facts[timed.call.position](name)

    def _dram_peak(self) -> float | None:
        longest = sorted(self.launches, key=lambda each: -each.duration)[:PEAK_WITNESSES]
        peaks = (self._facts[each.call.position].input(Input.DRAM_PEAK) for each in longest)
        return median_low(known) if (known := list(filter(None, peaks))) else None


def _over(
    stretch: Sequence[Timed],
    members: Sequence[Lookup],
    longest: Lookup,
    known: dict[str, Value],
    name: str,
) -> Value:
    if name in known:
        return known[name]
    space, _, key = name.rpartition(".")
    value: Value
    if space == RUN.prefix:
        value = RUN.value(key, stretch)
    elif space == programs.COUNT:
        value = float(sum(key in each.call.flags for each in stretch))
    elif space in ("head", "tail"):
        value = members[0 if space == "head" else -1](key)
    elif space in programs.OVER_A_STRETCH:
        value = _total(space, [each(key) for each in members])
    else:
        value = longest(name)
    known[name] = value
    return value


def _total(how: str, values: Sequence[Value]) -> float | None:
    """Unknown if any launch's value is."""
    if how == "distinct":
        return None if None in values else float(len(set(values)))
    numbers = [each for each in values if isinstance(each, int | float)]
    return _TOTALS[how](numbers) if len(numbers) == len(values) else None
