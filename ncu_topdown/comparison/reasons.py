"""What changed between two versions of a kernel: its flaws, its resources, where its time goes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ncu_topdown.result import Finding, Kernel, Node, NodeChange, ResourceChange
from ncu_topdown.text import formats

NOTABLE_GAIN = 1.15
MORE_WORK = 1.15
TRACE = 0.01  # of a unit's peak; a ratio to less says nothing
NEAR_LIMIT = 0.6  # of a unit's attainable rate; below it, its queue is short
SPLIT_DEPTH = 3  # down to the stall reasons; below them the tree is modelled

_DOING = {"idle": "with SMs idle", "issued": "issuing instructions"}
_RESOURCES: dict[
    Literal["registers", "shared_bytes", "resident_blocks"], tuple[str, Callable[[int], str]]
] = {
    "registers": ("registers per thread", str),
    "shared_bytes": ("shared memory per block", formats.size),
    "resident_blocks": ("blocks per SM", str),
}


@dataclass(frozen=True)
class Flaws:
    gone: tuple[Finding, ...]  # the old kernel's findings, of which the new has no trace
    lessened: tuple[Finding, ...]  # those that are now not worth fixing
    fresh: tuple[Finding, ...]  # the new kernel's, of which the old had no trace
    grown: tuple[Finding, ...]  # those that were not worth fixing


def flaws(new: Kernel, old: Kernel) -> Flaws:
    return Flaws(*_left(old, new), *_left(new, old))


def _left(kernel: Kernel, other: Kernel) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
    """A kernel's findings that the other lacks, and those that are minor there. What a thinner
    report could not have shown is neither."""
    if _blindness(other) > _blindness(kernel):
        return (), ()
    # A sixth fix stands among the minor ones, however much it gains.
    beyond = [each for each in other.minor_findings if each.speedup and is_notable(each)]
    paying = [*other.findings, *(step.finding for step in other.plan), *beyond]
    paying += [fix for each in paying for fix in each.alternative_fixes]
    standing = {each.cause for each in paying} | {each.cause for each in other.suspects}
    titles = {title for each in paying for title in each.alternatives}
    minor = {each.cause for each in other.minor_findings}
    left = [f for f in kernel.findings if f.cause not in standing and f.title not in titles]
    left = [each for each in left if not each.redesign or _is_redesigned(kernel, other, each)]
    return (
        tuple(each for each in left if each.cause not in minor),
        tuple(each for each in left if each.cause in minor),
    )


def _is_redesigned(kernel: Kernel, other: Kernel, redesign: Finding) -> bool:
    """A redesign is also dropped once a kernel is tuned as it is. So it counts as made only if the
    arithmetic has moved to another pipe, or the gain is there."""
    gain = (kernel.duration_ns or 1) / (other.duration_ns or 1)
    return _pipes_differ(kernel, other) or gain >= (redesign.speedup.low if redesign.speedup else 1)


def _pipes_differ(kernel: Kernel, other: Kernel) -> bool:
    return bool(kernel.roofline and other.roofline and kernel.roofline.pipe != other.roofline.pipe)


def _blindness(kernel: Kernel) -> int:
    return sum(w.code == "incomplete" for w in kernel.warnings) + (not kernel.code_analysed)


def is_notable(finding: Finding) -> bool:
    return not finding.speedup or finding.speedup.estimate >= NOTABLE_GAIN


def why_slower(slow: Kernel, best: Kernel) -> str:
    """What was measured to differ most, and the flaw behind it if the faster kernel is without
    one that would close half of the gap."""
    measured = _more_work(slow, best) or _more_time(slow, best) or "the reports do not show why"
    found = flaws(best, slow)
    half = math.sqrt((slow.duration_ns or 1) / (best.duration_ns or 1))
    for each in slow.findings:
        closes = each.speedup and each.speedup.estimate >= max(half, NOTABLE_GAIN)
        is_shown = each.confidence != "low" and (not each.redesign or _pipes_differ(slow, best))
        if closes and is_shown and each in found.gone + found.lessened:
            return f"{measured}; likely cause: {each.topic}"
    return measured


def _more_time(slow: Kernel, best: Kernel) -> str | None:
    """The branch of the tree that grew most. Issuing counts as one, and the stalls apart."""
    tops = {node.id: top for k in (slow, best) for top in k.tree.children for node in top.walk()}
    grown: Counter[str] = Counter()
    for row in time_split(slow, best):
        if top := tops.get(row.id):
            stall = "stalled" if row.id == top.id else f'in the stall "{row.title}"'
            grown[_DOING.get(top.id, stall)] += round(row.new_ns - row.old_ns)
    return next(
        (f"{formats.duration(n)} more {how}" for how, n in grown.most_common(1) if n > 0), None
    )


def _more_work(slow: Kernel, best: Kernel) -> str | None:
    """The unit whose work alone takes longer than the faster kernel, if it has more of it."""
    theirs = {unit.id: unit.busy * (best.duration_ns or 0) for unit in best.units}
    for unit in sorted(slow.units, key=lambda u: (u.id != slow.verdict.limiter, -u.busy)):
        work, other = unit.busy * (slow.duration_ns or 0), theirs.get(unit.id)
        is_near_limit = unit.id == slow.verdict.limiter or unit.busy > NEAR_LIMIT * unit.attainable
        binds = is_near_limit and work > unit.attainable * (best.duration_ns or 0)
        if binds and other is not None and work > MORE_WORK * other:
            if other < TRACE * (best.duration_ns or 0):
                return f"a load on {unit.title}, which the best hardly uses"
            return f"{formats.factor(work / other)} the load on {unit.title}"
    return None


def resources(new: Kernel, old: Kernel) -> Iterator[ResourceChange]:
    for name, (title, shown) in _RESOURCES.items():
        before, after = (getattr(kernel.setup, name) for kernel in (old, new))
        # Compared as they are shown, since a details page rounds sizes.
        if None not in (before, after) and shown(before) != shown(after):
            text = f"{title} {shown(before)} → {shown(after)}"
            yield ResourceChange(id=name, old=before, new=after, text=text)


def time_split(new: Kernel, old: Kernel) -> tuple[NodeChange, ...]:
    """The finest branches that both trees have. Their times sum to each side's duration."""
    if not (new.duration_ns and old.duration_ns):
        return ()
    return tuple(_split(old.tree, new.tree, old.duration_ns, new.duration_ns, 0))


def _split(old: Node, new: Node, old_ns: float, new_ns: float, depth: int) -> Iterator[NodeChange]:
    sides = [{child.id: child for child in node.children} for node in (old, new)]
    known = all(side and all(c.share is not None for c in side.values()) for side in sides)
    if not known or depth == SPLIT_DEPTH:
        shares = [1.0 if depth == 0 else node.share or 0.0 for node in (old, new)]
        yield NodeChange(
            id=new.id, title=new.title, old_ns=shares[0] * old_ns, new_ns=shares[1] * new_ns
        )
        return
    for name, child in (sides[0] | sides[1]).items():
        absent = Node(id=name, title=child.title, share=0.0)
        before, after = (side.get(name, absent) for side in sides)
        yield from _split(before, after, old_ns, new_ns, depth + 1)
