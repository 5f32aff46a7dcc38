"""Work out a tensor-core loop's tile from its instructions and the bytes that a step loads."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ncu_topdown.analysis.code import Program
from ncu_topdown.model.tensor_loop import WARP_ROWS, WARPGROUP_ROWS, WARPGROUP_WARPS
from ncu_topdown.sass import feeds
from ncu_topdown.sass.products import Chain, Products, sharing_b

MAX_SIDE = 1024  # of a tile; its accumulators would not fit in registers beyond
SIDE_TOLERANCE = 0.1  # scales, masks and a prologue's loads add this much to a step's bytes
# Columns from which Triton may give a warpgroup several wgmma side by side: for integers, its
# widest instruction has half the usual 256.
WIDE_INSTRUCTION = 128
_DOT = re.compile(r"\bdot(?:_scaled)?\(")
_TARGET = re.compile(r"\s*(\w+)\s*[-+]?=")


@dataclass(frozen=True)
class Tile:
    """The fields of a `TensorLoop` that say what a step multiplies."""

    rows: float
    columns: float
    step: float
    products: float = 1
    terms: float = 1
    score_depth: float = 0
    score_products: float = 1
    stacks_warps: bool = False
    has_exact_tile: bool = True
    has_exact_sides: bool = True
    is_regular: bool = True

    @property
    def edge(self) -> float:
        """The elements that a step of a textbook kernel loads."""
        if self.score_depth:
            return self.step * self.score_depth
        return self.step * self.terms * (self.rows + self.columns * self.products)


@dataclass(frozen=True)
class TileReader:
    program: Program
    found: Products
    issuers: int  # the warps that run the matrix instructions
    unrolled: int
    loaded: float  # elements per step, were they all of the instruction's type
    is_triton: bool
    has_wgmma: bool

    def read(self, is_converted: bool) -> Tile:
        if self.found.scores and self.found.outputs:
            return self._attention()
        chains = self.found.outputs or self.found.scores
        # Several products that all feed others carry a state along, as linear attention's do.
        is_regular = bool(self.found.outputs) or (
            len(set(self._targets)) <= 1 and not self._repeats
        )
        ways = [*self._products(chains)] if self.found.outputs or self.is_triton else []
        if chains[0].is_fresh and not is_converted and is_regular:
            scans = [*self._scans(chains)]
            ways = ways + scans if self.found.outputs else scans + ways

        def misfit(tile: Tile) -> float:
            # Quantised weights do not show their number, so the squarest tile is taken.
            return abs(tile.edge - (0 if is_converted else self.loaded))

        if is_converted:
            ways = [tile for tile in ways if not tile.stacks_warps]
            ways = [t for t in ways if self.loaded > t.step * t.rows * (1 + SIDE_TOLERANCE)] or ways
        if not (ways and is_regular):
            side, step = math.sqrt(self._area(chains)), self._depth(chains)
            unsure = Tile(side, side, step, has_exact_tile=False, has_exact_sides=False)
            return replace(unsure, is_regular=is_regular)
        best = [tile for tile in ways if misfit(tile) == min(map(misfit, ways))]
        is_exact = len(ways) == 1 or (
            not is_converted and misfit(best[0]) <= SIDE_TOLERANCE * self.loaded
        )
        return replace(
            best[0], has_exact_tile=is_exact, has_exact_sides=is_exact and len(best) == 1
        )

    def _attention(self) -> Tile:
        outputs, scores = self.found.outputs, self.found.scores
        step, depth, area = self._depth(outputs), scores[0].depth, self._area(outputs)
        # A backward pass has a second product for its scores, and may have a second output.
        results = len(set(self._targets))
        products = _dividing(results // 2, outputs)
        score_products = _dividing(results - results // 2, scores)
        score_rows = self._area(scores) / step / score_products
        rows = self._attention_rows(area / products, score_rows, results > 2)
        # Outside Triton, a loop without a running maximum may be a backward pass.
        is_exact = self.is_triton or any(
            self.program.code[index].opcode.startswith("FMNMX") for index in self.found.members
        )
        return Tile(
            rows,
            area / products / rows,
            step,
            products,
            score_depth=depth * score_products,
            score_products=score_products,
            has_exact_tile=is_exact,
            has_exact_sides=is_exact,
        )

    def _attention_rows(self, area: float, score_rows: float, is_backward: bool) -> float:
        """`score_rows` counts a row once for each warp that computes its scores."""
        outputs, depth = self.found.outputs, self.found.scores[0].depth
        # The values are as wide as the keys, but for a part of those that only holds positions.
        width = _power_of_two(depth) if self.is_triton else depth
        usual = _power_of_two(area / width) if self.is_triton else area / width
        # Latent attention loads no values: they are a part of its keys.
        streamed = self.loaded / self._depth(outputs)
        is_usual = any(abs(streamed - n) <= SIDE_TOLERANCE * n for n in (depth, depth + width))
        if self.is_triton and is_usual and not is_backward:
            return usual
        if across := self._warpgroups_across(outputs):
            rows = min(score_rows / across, usual if is_backward else math.inf)
            return max(WARPGROUP_ROWS, _power_of_two(rows))
        # A backward pass loads each tile for two products, which hides their width.
        if is_backward or (self.is_triton and usual == score_rows):
            return usual
        sides = [
            n for n in range(WARP_ROWS, MAX_SIDE + 1, WARP_ROWS) if area % (n * WARP_ROWS) == 0
        ]
        sides = [n for n in sides if area / n <= score_rows] or sides

        def misfit(columns: float) -> float:
            shared = abs(depth - streamed) if self.is_triton and columns == width else math.inf
            return min(abs(columns + depth - streamed), shared)

        return area / min(sides, key=misfit, default=depth)

    def _products(self, chains: Sequence[Chain]) -> Iterator[Tile]:
        sums = len(set(self._targets))
        products: float = _dividing(sums, chains)
        step = depth = self._depth(chains)
        area = self._area(chains) / products
        if self.is_triton:
            # Its sizes are powers of two. What lies beyond is a narrower product beside the main
            # one, as a low-rank adapter's, or more terms of one sum, as a filter's unrolled taps.
            if area != _power_of_two(area):
                area = _power_of_two(self._area(chains))
                products = self._area(chains) / area
            whole = round(depth / max(1, len(self._targets) // max(sums, 1)))
            step = max(chains[0].first.depth, whole & -whole)
        terms = depth / step
        yield from (Tile(n, area / n, step, products, terms) for n in self._rows(chains, area))
        if self.is_triton and not chains[0].first.is_warpgroup:
            # With a small tile or several products, Triton stacks more warps than it has rows for.
            columns, rows = area / self.issuers / WARP_ROWS, WARP_ROWS * self.issuers / 2
            while min(rows, columns) >= WARP_ROWS:
                yield Tile(rows, columns, step, products, terms, stacks_warps=True)
                rows /= 2

    def _scans(self, chains: Sequence[Chain]) -> Iterator[Tile]:
        """The rows stay on the chip and meet new columns in each step, as in a search or a
        softmax's sum. A row keeps one value."""
        area = self._area(chains)
        return (
            Tile(rows, 1, area / rows, score_depth=chains[0].depth)
            for rows in self._rows(chains, area)
        )

    def _rows(self, chains: Sequence[Chain], area: float) -> list[float]:
        """For each way to arrange the warps that the instructions allow; the likeliest first."""
        mma = max((chain.first for chain in chains), key=lambda each: each.columns)
        splits = [n for n in range(1, self.issuers + 1) if self.issuers % n == 0]
        if mma.in_tensor_memory:
            return [area / mma.columns]
        if mma.is_warpgroup:
            if across := self._warpgroups_across(chains):
                is_split = mma.columns >= WIDE_INSTRUCTION * min(mma.operand_bytes, 2)
                splits = [across, 2 * across] if is_split else [across]
            ways = [area / mma.columns / n for n in splits]
            least = WARP_ROWS * self.issuers / across if across else 0
            return [rows for rows in ways if rows % WARPGROUP_ROWS == 0 and rows >= least]
        down = sharing_b(self.program.code, self.found.members)
        # Triton halves whichever side takes more instructions.
        if self.is_triton and 2 * down < len(chains) / down and len(self._targets) <= 1:
            splits = [1]
        ways = [n * down * mma.outputs / mma.columns for n in splits]
        passed_over = self.is_triton and self.has_wgmma and self.issuers >= WARPGROUP_WARPS
        return [rows for rows in ways if rows < WARPGROUP_ROWS and passed_over] or ways

    def _warpgroups_across(self, chains: Sequence[Chain]) -> int | None:
        """How many of Triton's stand side by side. They then differ in what they read of B."""
        mma = chains[0].first
        if not (self.is_triton and mma.is_warpgroup) or mma.in_tensor_memory:
            return None
        groups = max(1, self.issuers // WARPGROUP_WARPS)
        differs = feeds.by_warp(self.program.flow, chains[0].start)
        return 1 if not differs.b else min(groups, 2) if differs.a else groups

    @property
    def _repeats(self) -> bool:
        """Triton's warpgroups all multiply the same operands."""
        first = self.found.chains[0]
        if not (self._warpgroups_across([first]) and self.issuers > WARPGROUP_WARPS):
            return False
        return feeds.by_warp(self.program.flow, first.start) == feeds.Sides(False, False)

    @cached_property
    def _targets(self) -> list[str]:
        """For each call of tl.dot on the loop's lines, the name that takes its result, or else its
        place. An instruction's own line may be another."""
        program, found = self.program, list[str]()
        own = ((at, i) for i in self.found.members for at in program.own_chain(i)[:1])
        places = {(at.file, at.line): i for at, i in own}
        for place, index in places.items() if self.is_triton else ():
            line = program.source_line(index)
            calls, named = len(_DOT.findall(line)), _TARGET.match(line)
            found += [named[1] if named and calls == 1 else f"{place}{n}" for n in range(calls)]
        return found

    def _area(self, chains: Sequence[Chain]) -> float:
        return self.issuers * sum(chain.first.outputs for chain in chains)

    def _depth(self, chains: Sequence[Chain]) -> float:
        return max(chains[0].first.depth, round(chains[0].depth / self.unrolled))


def _dividing(products: int, chains: Sequence[Chain]) -> int:
    """Products of one shape have equally many chains. Others count as one."""
    is_even = products and len(chains) % products == 0
    return products if is_even and len({chain.first for chain in chains}) == 1 else 1


def _power_of_two(size: float) -> float:
    """The largest within it."""
    return math.pow(2, math.floor(math.log2(max(size, 1))))
