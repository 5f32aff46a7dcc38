"""Group the launches of one kernel, and rank the groups."""

import dataclasses
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ncu_topdown.analysis import ranges
from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.launch import Launch
from ncu_topdown.program import identity, operations
from ncu_topdown.program.identity import Identity, Known
from ncu_topdown.program.labels import labels
from ncu_topdown.result import Kernel, Notice
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.text import formats
from ncu_topdown.text.paths import without_folders

UNEVEN_RATIO = 1.5  # longest launch over shortest
UNEVEN_NS = 3000  # short kernels jitter by this much
FULL_ENOUGH = 0.8  # of the metrics of a group's fullest launch


@dataclass(frozen=True)
class Group:
    known: Known
    launches: tuple[Launch, ...]
    durations: tuple[float, ...]  # the known ones, in launch order
    representative: Launch  # the one that is analysed
    timed_median: float | None = None  # if that is of another run than the launches


@dataclass(frozen=True)
class _Member:
    position: int
    launch: Launch
    duration: float | None


def group(launches: Iterable[Launch], book: Rulebook) -> list[Group]:
    """By identity, with labels; longest total first."""
    members: dict[Identity, list[_Member]] = defaultdict(list)
    for position, launch in enumerate(launches):
        facts = Facts(launch, book, None)
        duration = facts.input(Input.DURATION)
        members[identity.of_launch(facts)].append(_Member(position, launch, duration))
    _join_codeless(members)
    tags = identity.tags(
        [key.function for key in members],
        [[ranges.own(each.launch.nvtx) for each in alike] for alike in members.values()],
    )
    groups = list(map(_group, members, members.values(), tags))
    done = (operations.of_launch(each.representative, book) for each in groups)
    known = [
        dataclasses.replace(each.known, operation=(operation and operation.title) or None)
        for each, operation in zip(groups, done, strict=True)
    ]
    labelled = (
        dataclasses.replace(each, known=dataclasses.replace(kernel, label=label))
        for each, kernel, label in zip(groups, known, labels(known), strict=True)
    )
    return sorted(labelled, key=lambda group: -sum(group.durations))


def _join_codeless(members: dict[Identity, list[_Member]]) -> None:
    """An export's launches belong with a report's, if only one of its kernels fits them."""
    fitting = defaultdict(list)
    for key in members:
        if key.code:
            fitting[key._replace(code=None)].append(key)
    for codeless, keys in fitting.items():
        if len(keys) == 1 and codeless in members:
            members[keys[0]] += members.pop(codeless)
            members[keys[0]].sort(key=lambda each: each.position)


def _group(key: Identity, alike: Sequence[_Member], tag: str | None) -> Group:
    timed = [each for each in alike if each.duration]
    # Reports with different sections may be mixed, and the fullest say most.
    candidates = [each for each in timed if each.launch.code_digest] or timed or alike[:1]
    fullest = max(len(each.launch.metrics) for each in candidates)
    full = [each for each in candidates if len(each.launch.metrics) >= FULL_ENOUGH * fullest]
    median = sorted(full, key=lambda each: each.duration or 0)[(len(full) - 1) // 2].launch
    known = Known(
        identity=key,
        name=without_folders(median.name),
        demangled_name=without_folders(median.demangled_name),
        tag=tag and without_folders(tag),
        first_launch=alike[0].position,
        launches=len(alike),
    )
    durations = tuple(each.duration for each in alike if each.duration)
    launches = tuple(each.launch for each in alike)
    if median.profile:
        return Group(
            known, launches, durations, median.profile, statistics.median_low(durations or [0])
        )
    return Group(known, launches, durations, median)


def describe(kernels: Sequence[Kernel], groups: Sequence[Group]) -> tuple[Kernel, ...]:
    """Add to each analysed launch what its group and the whole application show."""
    total = sum(sum(group.durations) for group in groups)
    return tuple(
        replace(
            kernel,
            id=group.known.identity.anchor(),
            name=group.known.name,
            demangled_name=group.known.demangled_name,
            label=group.known.label,
            tag=group.known.tag,
            first_launch=group.known.first_launch,
            launches=len(group.launches),
            duration_ns=round(group.timed_median) if group.timed_median else kernel.duration_ns,
            durations_ns=tuple(map(round, times)),
            total_duration_ns=round(sum(times)) if times else None,
            share_of_time=sum(times) / total if times else None,
            min_duration_ns=round(min(times)) if times else None,
            max_duration_ns=round(max(times)) if times else None,
            duration_stdev_ns=round(statistics.stdev(times), 1) if len(times) > 1 else None,
            nvtx=_ranges(group),
            warnings=(*kernel.warnings, *_group_warnings(group, kernel.duration_ns)),
        )
        for kernel, group in zip(kernels, groups, strict=True)
        for times in [group.durations]
    )


def _ranges(group: Group) -> tuple[str, ...]:
    """The user's own first, then PyTorch's operators without their numbers."""
    own = {name for launch in group.launches for name in ranges.own(launch.nvtx)}
    every = {ranges.name_of(name) for launch in group.launches for name in launch.nvtx}
    return tuple(dict.fromkeys(map(without_folders, [*sorted(own), *sorted(every - own)])))


def _group_warnings(group: Group, analysed_ns: float | None) -> Iterable[Notice]:
    is_apart = bool(group.timed_median and analysed_ns)
    times = sorted([*group.durations, analysed_ns or 0] if is_apart else group.durations)
    if times and times[-1] > max(UNEVEN_RATIO * times[0], times[0] + UNEVEN_NS):
        which = f"One of {formats.duration(analysed_ns or 0)}" if is_apart else "The median one"
        yield Notice(
            code="uneven_launches",
            message=f"Its launches take from {formats.duration(times[0])} to "
            f"{formats.duration(times[-1])}. {which} is analysed; others may differ.",
        )
    if times and (missing := len(group.launches) - len(group.durations)):
        message = f"The total leaves out {formats.plural(missing, 'launch')} of unknown time."
        yield Notice(code="untimed_launches", message=message)
