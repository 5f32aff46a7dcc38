"""A Triton kernel without a tensor-core loop as a value: what depends on its block sizes.

A program loads a block, or loops over blocks, and Triton deals each block out to its threads. So
a larger tile, a longer step and fewer warps all give a thread more elements at a time.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

from ncu_topdown.model.constants import Constants
from ncu_topdown.model.occupancy import Shape
from ncu_topdown.model.quantities import LINE_BYTES, VECTOR_BYTES, WARP_SIZE, share


@dataclass(frozen=True)
class Blocks:
    """Without a loop, a program takes one step."""

    trips: float  # steps per program
    loads: float  # per thread and step, of the tensor that is read most
    width: float  # bytes that each moves
    widest: float  # that they can move, given the alignment that Triton knows of
    narrowest: float
    has_tile_to_halve: bool
    # Warp instructions of the whole launch, by what they are in proportion to.
    by_elements: float
    by_accesses: float
    by_steps: float
    by_reductions: float  # across threads, in each step
    by_warps: float  # around the loop
    by_sums: float  # the same, for each sum that a thread holds
    stages: float = 1  # more where tl.range pipelines the loads through shared memory
    staged: float = 0  # the share of shared memory's passes that those take
    filled: float = 1  # of the steps' elements; the rest of each program's last step is masked
    walks_tile: bool = False  # a larger tile makes the loop longer, and no block larger
    run_bytes: float = math.inf  # of a block's row, that lie together in memory
    runs_along: str = ""  # the knob that sets them, where the source shows that
    has_other_side: bool = False  # of the tile
    sharing: float = 0  # power of a thread's outputs by which its loads for each become fewer
    code_bytes: float = 0
    reread_bytes: float = 0  # that a later loop loads again, in the whole launch
    cache_bytes: float = 0  # of L2

    @property
    def instructions(self) -> float:
        inside = self.by_elements + self.by_accesses + self.by_steps + self.by_reductions
        return inside + self.by_warps + self.by_sums

    @property
    def thread_bytes(self) -> float:
        return self.loads * self.width

    @property
    def buffers(self) -> float:
        """The steps whose loads are in flight. Triton refills a buffer once it has used it."""
        return max(1.0, self.stages - 1)

    @property
    def tile_bytes(self) -> float | None:
        """Of a row, where it is the tile that sets them."""
        return self.run_bytes if self.runs_along == "tile" else None

    @property
    def request_bytes(self) -> float:
        """That L2 is asked for at a time."""
        return min(LINE_BYTES, self.run_bytes, WARP_SIZE * self.width)

    @property
    def _masked_steps(self) -> float:
        """Per program. One step may hide any length, so another's last is taken as half empty."""
        return self.trips * (1 - self.filled) if self.trips > 1 else 1 / 2

    def turned(
        self, tile: float, step: float, warps: float, c: Constants, widens: bool = False
    ) -> Self:
        """The arguments are factors on the knobs. Of a tile's two sides, the contiguous one is
        turned only where it `widens`."""
        held = 1 if self.walks_tile else tile
        dealt = held * step / warps
        wanted = self.thread_bytes * dealt
        width = max(self.narrowest, min(self.width * max(dealt, 1), self.widest, wanted))
        loads = max(1.0, wanted / width)
        # Threads beyond a block's elements repeat the others' work.
        repeats = loads * width / wanted
        needed = self.trips * self.filled / step * tile / held
        trips = max(1.0, needed + self._masked_steps) if self.filled < 1 else needed
        padding = trips / needed * self.filled
        exchanged = held**c.reductions_by_rows * warps**c.reductions_by_warps
        turns_run = widens or not self.has_other_side
        longer = {"tile": held if turns_run else 1, "step": step}.get(self.runs_along, 1)
        fewer = (held / warps) ** -self.sharing
        return replace(
            self,
            trips=trips,
            filled=needed / trips,
            loads=loads,
            width=width,
            run_bytes=self.run_bytes * longer,
            code_bytes=self.code_bytes * dealt * repeats,
            by_elements=self.by_elements * repeats * padding,
            by_accesses=self.by_accesses * loads / self.loads / dealt * padding * fewer,
            by_steps=self.by_steps / dealt * padding,
            by_reductions=self.by_reductions / dealt * exchanged * padding,
            by_warps=self.by_warps * warps / tile,
            by_sums=self.by_sums * step * repeats * held / tile,
        )

    def rereads_missed(self, shape: Shape, c: Constants) -> float:
        """Their share that goes to DRAM. L2 must hold the rows of all the programs that run."""
        if not (self.reread_bytes and self.cache_bytes) or self.walks_tile:
            return 0.0
        running = min(1.0, shape.resident_blocks / shape.blocks_per_sm)
        filled = self.reread_bytes * running / self.cache_bytes
        return share(filled - c.rereads_all_hit, c.rereads_all_miss - c.rereads_all_hit)

    @property
    def can_widen(self) -> bool:
        return self.width < min(self.widest, VECTOR_BYTES)
