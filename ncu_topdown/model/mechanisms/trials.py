"""What the mechanisms that try other settings share."""

import math

from ncu_topdown.model import timing
from ncu_topdown.model.constants import Constants
from ncu_topdown.model.mechanisms.on_chip import no_local_memory
from ncu_topdown.model.workload import Workload


def discounted(before: Workload, after: Workload, c: Constants, turns: float) -> Workload:
    """Other settings are compiled anew, which no model follows in full. The try that looks best is
    also the likeliest to be overrated, the more so the more knobs it `turns`."""
    old, new = (timing.time(each, c).duration - each.fixed for each in (before, after))
    if not 0 < new < old:
        return after
    doubt = (old / new) ** (1 - c.trial_reached) * c.trial_margin**turns
    return slowed(after, min(old / new, doubt))


def slowed(w: Workload, factor: float) -> Workload:
    if factor == 1:
        return w
    return w.scale_work(dict.fromkeys(w.units, factor), follow=False).scale_latency(factor)


def beyond(usual: float, old: float, new: float) -> float:
    """The doublings that take a knob past its usual values. Few tuned kernels lie there, for
    reasons that the model lacks, so each is doubted like a further turn."""
    return max(0.0, math.log2(new / max(old, usual)))


def unspilled(w: Workload, c: Constants, spills: float, part: float) -> Workload:
    """Settings that fit have no spills. They were this `part` of all sectors."""
    return no_local_memory(w, c, accesses=spills, part=part, waiting=part) if spills else w
