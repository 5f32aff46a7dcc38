"""The cycles that a tensor-core loop takes for its own latencies, if no unit is saturated."""

import math

from ncu_topdown.model.constants import Constants
from ncu_topdown.model.occupancy import Shape
from ncu_topdown.model.quantities import SCHEDULERS, smooth_maximum
from ncu_topdown.model.tensor_loop import TensorLoop


def launch_cycles(loop: TensorLoop, shape: Shape, c: Constants) -> float:
    ending = loop.end_instructions * loop.outputs / loop.threads
    ending *= max(c.lone_warp_cycles, loop.warps / SCHEDULERS)
    # Nothing hides the wait for the first step's tiles.
    filling = c.tile_latency + loop.is_async * loop.arriving_bytes(c) / c.tile_bytes_per_cycle
    if loop.end_bytes:
        ending += c.end_latency * min(loop.end_bytes, 1)
        ending += loop.end_bytes * loop.outputs / c.end_bytes_per_cycle
    ends = filling + ending + loop.outputs / c.outputs_stored_per_cycle
    per_sm = math.ceil(loop.shares(shape) / shape.limits.sms)
    at_once = min(shape.resident_blocks, math.ceil(shape.blocks_per_sm), per_sm)
    full, rest = divmod(per_sm, at_once)
    wave = loop.trips * _step_cycles(loop, at_once, c) + ends
    last = loop.trips * _step_cycles(loop, rest, c) + ends if rest else 0.0
    return (full * wave + last) * loop.tiles / loop.shares(shape)


def softmax_cycles(loop: TensorLoop, c: Constants) -> float:
    return loop.scores * c.score_cycles * loop.has_softmax


def _lone_step_cycles(loop: TensorLoop, c: Constants) -> float:
    """Of one block that has an SM to itself."""
    issue = loop.instructions(c) * max(c.lone_warp_cycles, loop.warps / SCHEDULERS)
    matrix = max(loop.multiply_adds / loop.rate, loop.operand_passes)
    # A softmax needs one product's result and gives the other's operand, so nothing overlaps.
    in_turn = loop.score_depth or loop.is_promoted or loop.is_converted or not loop.is_async
    work = issue + matrix if in_turn else smooth_maximum([issue, matrix], c.overlap)
    work += c.step_sync_cycles * (1 + loop.splits_rows) + softmax_cycles(loop, c)
    work += c.handover_cycles * bool(loop.handed_bytes)
    work *= c.lockstep_cost if loop.is_warpgroup and loop.duplication > 1 else 1
    arrival = loop.arriving_bytes(c) / c.tile_bytes_per_cycle
    if not loop.is_async and loop.stages > 1:  # the next tile waits in registers
        return smooth_maximum([work, arrival + c.tile_latency], c.overlap)
    if not loop.is_async:
        return (
            work
            + arrival
            + loop.load_waits * c.plain_tile_latency
            + loop.loads * c.plain_load_cycles
        )
    # Triton refills a buffer only after the next step's products have started.
    late = c.late_bulk_refill if loop.is_bulk else c.late_refill
    in_flight = max(1.0, loop.stages - loop.is_triton * late)
    return smooth_maximum([work, (work + arrival + c.tile_latency) / in_flight], c.overlap)


def _step_cycles(loop: TensorLoop, blocks: float, c: Constants) -> float:
    """Of one of several `blocks` on an SM. It finds each unit taken for the share of the time
    that the others use it, and then waits for about one of their turns."""
    alone = _lone_step_cycles(loop, c)
    issue = loop.instructions(c) * loop.warps / SCHEDULERS
    turns = (
        loop.multiply_adds / loop.rate,
        issue,
        loop.passes(c),
        softmax_cycles(loop, c),
    )
    meeting = c.block_contention * (blocks - 1) * sum(turn**2 for turn in turns)
    return alone / 2 + math.sqrt((alone / 2) ** 2 + meeting)
