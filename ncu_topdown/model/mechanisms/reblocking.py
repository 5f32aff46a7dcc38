"""Other block sizes for a Triton kernel without a tensor-core loop."""

import math
from dataclasses import replace
from statistics import geometric_mean

from ncu_topdown.model.blocks import Blocks
from ncu_topdown.model.constants import Constants
from ncu_topdown.model.mechanisms.costs import SHARED_TRAFFIC
from ncu_topdown.model.mechanisms.registry import trial
from ncu_topdown.model.mechanisms.trials import beyond, discounted, unspilled
from ncu_topdown.model.occupancy import MAX_REGISTERS, MAX_THREADS, Shape
from ncu_topdown.model.quantities import WARP_SIZE, WORD_BYTES, Count, Resource, Wait, share, toward
from ncu_topdown.model.workload import Workload


@trial
def reblock(
    w: Workload,
    c: Constants,
    *,
    tile: float = 1,
    step: float = 1,
    warps: float = 1,
    stages: float = 0,
    widens: float = 0,
    spills: float = 0,
    spilled: float = 0,
) -> Workload:
    """A Triton program gets so many times its `tile`, its loop's `step` and its `warps`. A
    pipelined loop gets so many `stages`; 0 keeps them. Of a tile's two sides, it `widens` the
    contiguous one, or else turns the other. The `spills`, which are the share `spilled` of all
    sectors, end. Settings that do not fit change nothing."""
    if not ((old := w.blocks) and tile and step and warps):
        return w
    new, shape = old.turned(tile, step, warps, c, bool(widens)), w.launch
    if min(stages, old.stages) > 1:
        new = replace(new, stages=stages)
    if not (turns := sum(by != 1 for by in (tile, step, warps, new.stages / old.stages))):
        return w
    dealt = new.thread_bytes / old.thread_bytes
    wanted = _registers(shape, dealt, c)
    after = replace(
        shape,
        blocks=shape.blocks / tile,
        threads=shape.threads * warps,
        registers=_compiled(shape, wanted, c),
        shared_bytes=_shared_bytes(shape, old, new, dealt * warps),
    )
    fits = (
        WARP_SIZE <= after.threads <= MAX_THREADS
        and after.registers <= min(MAX_REGISTERS, after.registers_for(1))
        and after.shared_bytes <= after.limits.shared_per_sm
        and new.code_bytes <= max(old.code_bytes, c.cached_code)
        and min(new.trips, after.blocks) >= 1
        and (tile >= 1 or old.has_tile_to_halve)
    )
    if not fits:
        return w
    w = unspilled(w, c, spills, spilled)
    changed = _with_work(w, old, new, warps / tile * new.trips / old.trips, c).relaunch(
        blocks=after.blocks,
        threads=after.threads,
        registers=after.registers,
        shared_bytes=after.shared_bytes,
    )
    # A few registers more or less can cost or bring a resident program, so both count.
    doubts = (1, 1 / c.block_register_doubt, c.block_register_doubt) if dealt != 1 else (1,)
    shapes = (replace(after, registers=_compiled(after, wanted * by, c)) for by in doubts)
    running = geometric_mean(each.warps_per_sm * _waves_filled(each) for each in shapes)
    changed = changed.scale_launch(running / after.warps_per_sm / _waves_filled(shape))
    changed = changed.scale_latency(warps**c.waits_by_warps)
    if missed := new.rereads_missed(after, c) - old.rereads_missed(shape, c):
        read = w.total(Count.DRAM_READ)
        once = min(read, old.reread_bytes)
        changed = changed.recount({Count.DRAM_READ: max(once, read + missed * old.reread_bytes)})
    unusual = beyond(c.usual_warps, shape.warps_per_block, after.warps_per_block)
    return discounted(w, replace(changed, blocks=new), c, unusual + turns)


def _shared_bytes(shape: Shape, old: Blocks, new: Blocks, grown: float) -> float:
    """The blocks have `grown` so many times. Reductions and changes of layout take only a part of
    a block at a time, but a pipeline holds it whole."""
    if old.stages == 1:
        return shape.shared_bytes * math.sqrt(max(1.0, grown))
    reserved = shape.limits.reserved_bytes
    return reserved + (shape.shared_bytes - reserved) * grown * new.buffers / old.buffers


def _waves_filled(shape: Shape) -> float:
    """Programs of one length end together, so an SM's last ones may run with room to spare."""
    waves = max(1.0, math.ceil(shape.blocks_per_sm) / shape.resident_blocks)
    return waves / math.ceil(waves)


def _registers(shape: Shape, dealt: float, c: Constants) -> float:
    # A kernel at the cap hides how many registers it would take.
    now = shape.registers * (c.spilled_need if shape.registers >= MAX_REGISTERS else 1)
    return min(now, c.block_registers) + max(0.0, now - c.block_registers) * dealt


def _compiled(shape: Shape, wanted: float, c: Constants) -> float:
    """The compiler saves a few registers where that keeps every warp resident."""
    roomiest = shape.registers_for(shape.blocks_by_size)
    return roomiest if roomiest < wanted <= roomiest + c.squeezed_registers else wanted


def _waits_per_step(w: Workload, old: Blocks, new: Blocks, c: Constants) -> float:
    """As a factor. The compiler issues only some of a thread's many loads before the first wait."""
    if old.stages > 1:
        return old.buffers / new.buffers
    late = math.pow(new.loads / old.loads, c.late_loads)
    if old.by_reductions:  # such a loop is never unrolled, so each step waits at least once
        steps = w.launch.blocks * w.launch.warps_per_block * old.trips
        return max(late, 1 / max(w.total(Count.ROUNDS) / steps, 1))
    # It unrolls a loop only while a thread has little to do.
    return late * math.pow(new.width / old.width, c.lost_unrolling) if old.trips > 1 else late


def _with_work(w: Workload, old: Blocks, new: Blocks, steps: float, c: Constants) -> Workload:
    """`steps` is the factor on the steps of all warps together."""
    accesses = new.by_accesses / old.by_accesses if old.by_accesses else steps
    reductions = new.by_reductions / old.by_reductions if old.by_reductions else steps
    executed = new.instructions / old.instructions
    # Under a word per thread, a request fills less than one pass of L1.
    passes = accesses * max(new.width, WORD_BYTES) / max(old.width, WORD_BYTES)
    passes *= new.filled / old.filled  # masked lanes take none
    global_part = share(
        w.total(Count.GLOBAL_LOADS, Count.GLOBAL_STORES), w.total(Count.MEMORY_INSTRUCTIONS)
    )
    on_chip = global_part * accesses + (1 - global_part) * reductions
    requests = old.request_bytes / new.request_bytes
    waits = steps * _waits_per_step(w, old, new, c)
    after = w.scale_counts(
        dict.fromkeys((Count.GLOBAL_LOADS, Count.GLOBAL_STORES), accesses)
        | dict.fromkeys(SHARED_TRAFFIC, toward(reductions, passes, old.staged))
        | {
            Count.BARRIERS: reductions,
            Count.ACCESS_BYTES: new.width / old.width,
            Count.DEVICE_WAVEFRONTS: passes,
            Count.MEMORY_INSTRUCTIONS: on_chip,
            Count.INSTRUCTIONS: executed,
            Count.ROUNDS: waits,
        }
    )
    if not w.total(Count.ROUNDS):  # async copies are waited for, though no load is
        after = after.scale_waits({Wait.MEMORY: waits})
    return after.scale_work(
        {
            Resource.L2_TAGS: requests,
            Resource.L2_FILL: requests**c.l2_fill_by_requests,
            Resource.ADU: steps,
            Resource.CONSTANT: steps,
        }
    ).scale_waits({Wait.SHARED: reductions})
