"""What one notch of a knob gains by itself, of the several that a fix turns together."""

from ncu_topdown.model import timing
from ncu_topdown.model.constants import Constants
from ncu_topdown.model.mechanisms.reblocking import reblock
from ncu_topdown.model.mechanisms.tuning import retune
from ncu_topdown.model.occupancy import MAX_REGISTERS
from ncu_topdown.model.tensor_loop import TensorLoop
from ncu_topdown.model.workload import Workload


def gain(before: Workload, after: Workload, knob: str, is_up: bool, c: Constants) -> float:
    """On the way from `before` to `after`; 0 where that notch alone does not fit."""
    factor = 2 if is_up else 1 / 2
    if before.loop and after.loop:
        old, new = before.loop, after.loop
        speed = max(new.rate / old.rate, old.rate / new.rate)
        # A notch that does not end the spills must not count as one that fits.
        spills = float(min(before.launch.registers, old.registers(c)) >= MAX_REGISTERS)
        sizes = _notch(old, new, knob, factor)
        turned = retune(before, c, warpgroup_speed=speed, spills=spills, **sizes)
    else:
        turned = reblock(before, c, **{knob: factor}) if knob != "stages" else before
    if turned is before:
        return 0.0
    return timing.time(before, c).duration / timing.time(turned, c).duration


def _notch(old: TensorLoop, new: TensorLoop, knob: str, factor: float) -> dict[str, float]:
    if knob == "stages":
        return {knob: old.stages + (1 if factor > 1 else -1)}
    if knob == "tile":  # of two sides that change, the shorter grows first
        sides = [side for side in ("rows", "columns") if getattr(old, side) != getattr(new, side)]
        knob = min(sides, key=lambda side: getattr(old, side) * (factor - 1), default="rows")
    return {knob: getattr(old, knob) * factor}
