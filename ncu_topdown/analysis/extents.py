"""How far a product reaches. A tile that outgrows the problem shares nothing more."""

import math
from dataclasses import replace

from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.model.quantities import Count
from ncu_topdown.model.tensor_loop import WARPGROUP_ROWS, TensorLoop
from ncu_topdown.text.block_names import BlockNames

READ_ONCE = 0.8  # DRAM's reads over what the tiles stream of an operand, at the least
NOTHING_ELSE = 1.3  # and at the most, if the other operand comes from L2
QUANTISED_BYTES = 0.5  # per weight, at the least
LEAST_OUTPUT_BYTES = 2


def bounded(
    loop: TensorLoop, facts: Facts, names: BlockNames | None, share: float, masked: float
) -> TensorLoop:
    """With the problem's rows and columns, where they show. The loop does this `share` of the
    kernel's products, and its copies leave out `masked` bytes in a step."""
    down, across = _tiles_in_grid(loop, facts, names)
    filled = _filled(loop, facts)
    one_down, one_across = _read_once(loop, share * (facts.input(Count.DRAM_READ) or 0.0), filled)
    if _masks_columns(loop, filled, masked):
        return replace(loop, all_columns=filled * loop.columns)
    if across == 1 or (one_across and not across):
        loop = replace(loop, all_columns=loop.columns)
    # A grid for groups of unequal size is made for the largest, and its spare blocks end at once.
    has_spare = round(loop.tiles) < (facts.input(Input.BLOCKS) or 0.0)
    if down == 1 or (one_down and (has_spare or not down)):
        return replace(loop, all_rows=max(1.0, filled * loop.rows), has_ragged_rows=has_spare)
    if not loop.score_depth and 0 < (1 - filled) * loop.row_bytes < 2 * masked:
        # The last tile of a group is half empty, on average.
        rows = loop.rows * filled * max(1.0, 1 / (2 - 2 * filled))
        return replace(loop, all_rows=max(1.0, rows), has_ragged_rows=True)
    return replace(loop, all_rows=down * loop.rows) if down else loop


def _masks_columns(loop: TensorLoop, filled: float, masked: float) -> bool:
    """The tile is twice as wide as the problem, or more: what its copies leave out fits B's share
    of the empty outputs better than A's."""
    if loop.score_depth or not loop.has_exact_sides or not masked or 2 * filled > 1:
        return False
    sizes = loop.row_bytes, min(loop.streamed_bytes, loop.streamed * loop.operand_bytes)
    of_a, of_b = (abs(masked - (1 - filled) * size) for size in sizes)
    return 2 * of_b < of_a


def _tiles_in_grid(loop: TensorLoop, facts: Facts, names: BlockNames | None) -> tuple[int, int]:
    """Down and across; 0 unless that side has an axis of the grid to itself."""
    grid = dict(enumerate(facts.launch.grid or ()))
    if not (names and names.accumulator and loop.has_exact_sides):
        return 0, 0
    down, across = (grid.get(names.axes.get(name, -1), 0) for name in names.accumulator)
    return down, 0 if loop.score_depth else across


def _read_once(loop: TensorLoop, read: float, filled: float) -> tuple[bool, bool]:
    """Where DRAM supplies about all that the tiles stream of an operand, no two tiles share it.
    For B, one tile then covers the rows; for A, the columns."""
    read /= loop.steps
    is_packed = loop.is_converted and not loop.converts_rows
    least = QUANTISED_BYTES * loop.streamed if is_packed else loop.streamed_bytes
    has_b = read >= READ_ONCE * least
    if loop.score_depth or filled < READ_ONCE:
        return has_b, False
    if read >= READ_ONCE * (least + loop.row_bytes):
        return True, True
    # Few rows are the mark of decoding. With many, A is as likely to be what DRAM supplies.
    if has_b and read <= NOTHING_ELSE * loop.streamed_bytes and loop.rows <= WARPGROUP_ROWS:
        return True, False
    is_tall = loop.rows >= loop.columns
    return False, is_tall and READ_ONCE <= read / loop.row_bytes <= NOTHING_ELSE


def _filled(loop: TensorLoop, facts: Facts) -> float:
    """The most of a tile's rows that the stores can account for."""
    stored = (facts.input(Input.OUTPUT_BYTES) or 0.0) / LEAST_OUTPUT_BYTES
    # A block that enters the loop several times for one tile stores it once.
    is_each_stored = loop.is_persistent or loop.walks_columns
    tiles = min(loop.tiles, math.inf if is_each_stored else facts.input(Input.BLOCKS) or math.inf)
    rows = stored / tiles / loop.columns
    # With less than a row, the kernel reduces its products or adds them atomically.
    return min(1.0, rows / loop.rows) if loop.columns > 1 and rows >= 1 else 1.0
