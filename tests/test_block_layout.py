"""How a Triton kernel's blocks lie in memory, from its source."""

import pytest
from support import SWEEPS

from ncu_topdown.text.block_names import at_lines

EVERY_LINE = range(200)
KERNEL = """
@triton.jit
def kernel(x, out, stride, M: tl.constexpr, N: tl.constexpr):
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    columns = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    tl.store(out + {0}, tl.load(x + {0}))
"""


def names_of(family):
    return at_lines((SWEEPS / f"{family}.py").read_text(), EVERY_LINE)


@pytest.mark.parametrize(
    ("address", "contiguous", "is_interleaved"),
    [
        ("rows * stride + columns", "N", False),
        ("rows % 64 + columns.to(tl.int64) * stride", "M", False),
        ("rows * 4096 + columns * 1", "N", False),
        ("rows * stride + 2 * columns + 1", None, True),
        ("(rows * stride + columns) * 3", None, True),
        ("rows * stride + columns * stride", None, False),  # Triton sees whether that is 1
        ("rows * 8 + columns * stride + tl.arange(0, 8)", None, False),  # a side without a name
    ],
)
def test_the_contiguous_side(address, contiguous, is_interleaved):
    layout = at_lines(KERNEL.format(address), EVERY_LINE).layout
    assert (layout.contiguous, layout.is_interleaved) == (contiguous, is_interleaved)
    assert layout.first_axis == "M"


def test_an_address_that_is_made_of_itself_is_followed_only_so_far():
    source = KERNEL.format("at").replace("    tl.store", "    at = at + at + columns\n    tl.store")
    assert at_lines(source, EVERY_LINE).layout.first_axis == "M"


def test_what_a_tile_shares():
    assert names_of("matvec").layout.shares_loads
    assert not names_of("acoustic_wave").layout.shares_loads
    assert not names_of("edge_scatter_add").layout.shares_sums


def test_a_size_that_nothing_divides_or_bounds_is_no_tile():
    assert names_of("single_query_decode").tile == ()


@pytest.mark.parametrize(
    ("host", "tile"),
    [
        ("kernel[batch, heads](x, out, 1, 16, 64)", ()),
        ("kernel[m // a, n // b](x, out, 1, a, b)", ("M", "N")),
        ("down = triton.cdiv(m, a)\ngrid = down, 1\nkernel[grid](x, out, 1, a, b)", ("M", "N")),
        ("def grid(meta):\n    return m // a, 1\nkernel[grid](x, out, 1, a, b)", ("M", "N")),
        ("", ("M", "N")),  # another file launches it
    ],
)
def test_without_a_mask_the_grid_shows_the_tile(host, tile):
    assert at_lines(KERNEL.format("rows + columns") + host, EVERY_LINE).tile == tile
