"""Facts from a Triton kernel's source: what its author calls the knobs."""

from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.analysis.facts.registry import Namespace
from ncu_topdown.text.block_names import BlockNames, at_lines

TRITON: Namespace[BlockNames | None] = Namespace(
    "triton", "A Triton kernel's constexpr arguments; unknown without its source", ("advice",)
)


def block_names(facts: Facts) -> BlockNames | None:
    """From the file that names most of them. A kernel's helpers may lie in others."""
    if not ((program := facts.program) and facts("launch.is_triton")):
        return None
    files = sorted(program.own_files & program.sources.keys())
    found = (
        at_lines(
            program.sources[file], {at.line for at in program.lines if at.line and at.file == file}
        )
        for file in files
    )
    return max(filter(None, found), key=lambda names: len(names.tile + names.step), default=None)


@TRITON.text
def tile(names: BlockNames | None) -> str | None:
    """Those by which programs lie apart, joined by "or"."""
    return " or ".join(names.tile) or None if names else None


@TRITON.flag
def has_tile(names: BlockNames | None) -> bool | None:
    """There is one."""
    return bool(names.tile) if names else None


@TRITON.text
def step(names: BlockNames | None) -> str | None:
    """Those by which a loop advances, joined by "and"."""
    return " and ".join(names.step) or None if names else None


@TRITON.text
def rows(names: BlockNames | None) -> str | None:
    """The one for the accumulator's rows."""
    return names.accumulator[0] if names and names.accumulator else None


@TRITON.text
def columns(names: BlockNames | None) -> str | None:
    """The one for its columns."""
    return names.accumulator[1] if names and names.accumulator else None


@TRITON.flag
def strides(names: BlockNames | None) -> bool | None:
    """A loop goes from one tile to another, as a persistent kernel's does."""
    return names.strides if names else None


@TRITON.flag
def bars_pipeline(names: BlockNames | None) -> bool | None:
    """Its products are in while loops, or their loads under a test, where Triton pipelines none."""
    return names.bars_pipeline if names else None


@TRITON.text
def first_axis(names: BlockNames | None) -> str | None:
    """The tile along the first axis of two-dimensional blocks."""
    return names.layout.first_axis if names else None


@TRITON.flag
def shares_sums(names: BlockNames | None) -> bool | None:
    """It adds atomically to addresses that are the same along a side of the tile."""
    return names.layout.shares_sums if names else None


@TRITON.text
def contiguous(names: BlockNames | None) -> str | None:
    """The one tile or step along which its blocks lie in memory."""
    return names.layout.contiguous if names else None


@TRITON.text
def across(names: BlockNames | None) -> str | None:
    """Of two tiles, the one that neighbouring lanes do not run along."""
    if not (names and len(names.tile) == 2):
        return None
    along = names.layout.first_axis if names.layout.is_interleaved else names.layout.contiguous
    return next(name for name in names.tile if name != along) if along in names.tile else None


@TRITON.flag
def is_interleaved(names: BlockNames | None) -> bool | None:
    """Some block's elements lie apart along every side, as interleaved fields do."""
    return names.layout.is_interleaved if names else None
