"""Steps that several mechanisms share."""

from ncu_topdown.model import timing
from ncu_topdown.model.constants import Constants
from ncu_topdown.model.loop_timing import launch_cycles
from ncu_topdown.model.occupancy import MAX_REGISTERS
from ncu_topdown.model.quantities import Count, Resource
from ncu_topdown.model.tensor_loop import TensorLoop
from ncu_topdown.model.workload import Workload

SHARED_TRAFFIC = (Count.SHARED_WAVEFRONTS, Count.EXCESS_WAVEFRONTS, Count.SHARED_LOADS)
# The pipes beside the core whose work goes by warp instructions, however few lanes are in them.
SIDE_PIPES = (Resource.SPECIAL, Resource.FP64, Resource.ADU, Resource.CONSTANT)
LOAD_TRAFFIC = (Count.GLOBAL_LOADS, Count.LOAD_SECTORS, Count.IDEAL_LOAD_SECTORS)
STORE_TRAFFIC = (
    Count.GLOBAL_STORES,
    Count.STORE_SECTORS,
    Count.IDEAL_STORE_SECTORS,
    Count.L2_WRITTEN,
)


def drop_instructions(w: Workload, c: Constants, count: float, memory: float = 0) -> Workload:
    """Remove `count` instructions, of which `memory` are loads, stores or shuffles."""
    before = w[Count.INSTRUCTIONS]
    changes = {Count.INSTRUCTIONS: max(before - count, before * c.least_instructions)}
    if Count.MEMORY_INSTRUCTIONS in w.counts:
        changes[Count.MEMORY_INSTRUCTIONS] = w[Count.MEMORY_INSTRUCTIONS] - memory
    return w.recount(changes)


def take_registers(w: Workload, count: float) -> Workload:
    if w.shape is None:
        return w
    return w.relaunch(registers=min(w.shape.registers + count, MAX_REGISTERS))


def merge_threads(w: Workload, factor: float) -> Workload:
    """Each thread does the work of `factor`, so the grid shrinks, though not below one wave."""
    if w.shape is None:
        return w
    wave = w.shape.resident_blocks * w.shape.limits.sms
    return w.relaunch(blocks=max(w.shape.blocks / max(factor, 1), min(w.shape.blocks, wave)))


def with_loop_latency(w: Workload, loop: TensorLoop, c: Constants, least: float = 0) -> Workload:
    """The waits are scaled to what the steps of a tensor-core loop take, by `least` at least."""
    latency = timing.time(w, c).latency
    modelled = launch_cycles(loop, w.launch, c) * (w.cycle or 0.0) * w.launch.limits.sms
    factor = max(least, modelled / latency) if modelled and latency else 1.0
    return w.scale_latency(factor)
