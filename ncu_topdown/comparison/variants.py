"""Alternatives for one job, side by side. Their times are ranked, and never summed."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from msgspec.structs import replace

from ncu_topdown.comparison import reasons, setups, timing
from ncu_topdown.errors import InputError
from ncu_topdown.program import overview, sweeps
from ncu_topdown.result import Kernel, Notice, Result, Variant
from ncu_topdown.text import formats, names

UNLIKE = "unlike_variants"
MAX_NAMED = 3  # kernels in a notice


@dataclass(frozen=True)
class Candidate:
    label: str
    kernels: Sequence[Kernel]  # heaviest first

    @property
    def duration(self) -> int | None:
        """One run of the job: the median launches, for each launch of the heaviest kernel."""
        if not all(kernel.duration_ns for kernel in self.kernels):
            return None
        time = sum((kernel.duration_ns or 0) * kernel.launches for kernel in self.kernels)
        return max(round(time / max(self.kernels[0].launches, 1)), 1)


def side_by_side(results: Sequence[tuple[PurePath, Result]], all_wanted: bool) -> Result:
    """Each of several files is a variant, unless it is a sweep itself; so is each kernel of one.
    `all_wanted` says that the user chose the kernels, so that none is taken for set-up."""
    candidates, warnings = [], [w for _, result in results for w in result.warnings]
    for name, (_, result) in zip(_names([path for path, _ in results]), results, strict=True):
        inside = stored_candidates(result)
        if not inside and results[1:] and not sweeps.looks_like_sweep(result.kernels):
            candidates.append(Candidate(name, result.kernels))
            continue
        if not inside:
            left_out = set() if all_wanted else sweeps.set_up(result.kernels)
            kernels = [k for i, k in enumerate(result.kernels) if i not in left_out]
            inside = [Candidate(kernel.label or kernel.name, [kernel]) for kernel in kernels]
            warnings += _left_out([result.kernels[index] for index in sorted(left_out)])
        prefix = f"{name}: " if results[1:] else ""
        candidates += [Candidate(prefix + each.label, each.kernels) for each in inside]
    return rank(candidates, warnings)


def stored_candidates(result: Result) -> list[Candidate]:
    return [Candidate(v.label, [result.kernels[i] for i in v.kernels]) for v in result.variants]


def rank(candidates: Sequence[Candidate], warnings: Sequence[Notice]) -> Result:
    ranked = sorted(candidates, key=lambda each: (each.duration or math.inf, each.label))
    best = ranked[0]
    if not best.duration:
        raise InputError("--variants: no variant has a duration; record gpu__time_duration.sum")
    kernels: list[Kernel] = []
    rows = []
    for each in ranked:
        rows.append(_row(each, best, tuple(range(len(kernels), len(kernels) + len(each.kernels)))))
        kernels += (_relabelled(kernel, each) for kernel in each.kernels)
    result = Result(
        warnings=(*(w for w in warnings if w.code != UNLIKE), *_unlike(ranked)),
        kernels=tuple(_with_distinct_ids(kernels)),
        variants=tuple(rows),
    )
    advised = result.advised or rows[0]
    fixes = overview.opportunities([result.kernels[index] for index in advised.kernels])
    return replace(
        result,
        summary=_summary(rows, advised),
        opportunities=tuple(overview.renumbered(fixes, dict(enumerate(advised.kernels)))),
    )


def _names(paths: Sequence[PurePath]) -> list[str]:
    """Files by their stems or, where those are alike, with their endings or their folder."""
    for name in (lambda p: p.stem, lambda p: p.name, lambda p: f"{p.parent.name}/{p.stem}"):
        found = [names.as_text(name(path)) for path in paths]
        if len(set(found)) == len(paths):
            return found
    return [f"{names.as_text(path.stem)} ({number})" for number, path in enumerate(paths, 1)]


def _relabelled(kernel: Kernel, owner: Candidate) -> Kernel:
    label = kernel.label or kernel.name
    if not owner.kernels[1:]:
        label = owner.label
    elif not label.startswith(f"{owner.label}: "):
        label = f"{owner.label}: {label}"
    return replace(kernel, label=label, share_of_time=None)


def _with_distinct_ids(kernels: Sequence[Kernel]) -> Iterator[Kernel]:
    """Two files may hold the very same kernel."""
    seen: Counter[str] = Counter()
    for kernel in kernels:
        stem = kernel.id.partition("_")[0]
        seen[stem] += 1
        yield replace(kernel, id=f"{stem}_{seen[stem]}" if stem and seen[stem] > 1 else stem)


def _row(candidate: Candidate, best: Candidate, indices: tuple[int, ...]) -> Variant:
    kernel, time = candidate.kernels[0], candidate.duration
    return Variant(
        label=candidate.label,
        duration_ns=time,
        ratio=time / best.duration if time and best.duration else None,
        kernels=indices,
        registers=kernel.setup.registers,
        shared_bytes=kernel.setup.shared_bytes,
        occupancy=kernel.setup.occupancy,
        limiter=kernel.verdict.limiter_title,
        headroom=_headroom(candidate.kernels),
        reason="" if candidate is best else _reason(candidate, best),
    )


def _headroom(kernels: Sequence[Kernel]) -> float | None:
    rooms = [each.headroom.estimate for each in kernels if each.headroom]
    times = list(map(timing.total, kernels))
    if len(rooms) < len(kernels) or not all(times):
        return None
    return round(statistics.harmonic_mean(rooms, weights=times), 2)


def _reason(slow: Candidate, best: Candidate) -> str:
    if not (slow.duration and best.duration):
        return "its time is unknown"
    mine, theirs = slow.kernels[0], best.kernels[0]
    noise = timing.noise(timing.times_of(slow.kernels), timing.times_of(best.kernels))
    if timing.outcome(best.duration / slow.duration, noise) == "unchanged":
        return "within noise of the best"
    rest, best_rest = ((c.duration or 0) - (c.kernels[0].duration_ns or 0) for c in (slow, best))
    if rest - best_rest > (slow.duration - best.duration) / 2:
        return f"its other kernels take {formats.duration(rest)}"
    return reasons.why_slower(mine, theirs)


def _summary(rows: Sequence[Variant], advised: Variant) -> str:
    best, timed = rows[0], [row for row in rows if row.ratio]
    time = formats.duration(best.duration_ns or 0)
    if len(rows) == 1:
        return f"{best.label} is the only variant, and takes {time}."
    words = f"{best.label} is the fastest of {len(rows):,} variants, at {time}"
    if timed[1:]:
        ratios = [formats.factor(row.ratio or 1) for row in (timed[1], timed[-1])]
        others = "others take" if timed[2:] else "other takes"
        words += f"; the {others} {' to '.join(dict.fromkeys(ratios))} as long"
    own = "" if advised is best else f" The fastest that you can edit is {advised.label}."
    return f"{words}.{own}"


def _left_out(kernels: Sequence[Kernel]) -> list[Notice]:
    message = f"Left out as set-up, not the job: {_few([each.label for each in kernels])}."
    return [Notice(code="set_up", message=f"{message} --kernel . keeps all.")] if kernels else []


def _unlike(ranked: Sequence[Candidate]) -> Iterator[Notice]:
    """What makes the times unlike in kind."""
    best, told = ranked[0], set()
    for other in ranked[1:]:
        for code, what, one, two in setups.conditions(best.kernels[0], other.kernels[0]):
            if code not in told:
                told.add(code)
                message = f"{what} differs: {one} for {best.label}, {two} for {other.label}."
                yield Notice(code=UNLIKE, message=message)
    alone = [_relabelled(each.kernels[0], each) for each in ranked if not each.kernels[1:]]
    if odd := [kernel.label for kernel in sweeps.other_jobs(alone)]:
        message = f"Perhaps not the same job, by its output and its work: {_few(odd)}."
        yield Notice(code=UNLIKE, message=f"{message} Choose with --kernel.")


def _few(items: Sequence[str]) -> str:
    more = f" and {len(items) - MAX_NAMED:,} more" if items[MAX_NAMED:] else ""
    return formats.listed(items[:MAX_NAMED]) + more
