"""What a Triton kernel's source calls its block sizes."""

from textwrap import dedent, indent

import pytest
from support import SWEEPS

from ncu_topdown.text.block_names import BlockNames, at_lines

EVERY_LINE = range(200)


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("matmul", BlockNames(("BM", "BN"), ("BK",), ("BM", "BN"))),
        ("attention", BlockNames(("BM",), ("BN",), ("BM", "D"))),  # D and the causal bound are none
        ("skinny", BlockNames(("BN",), ("BK",), ("BM", "BN"))),  # one tile has all the rows
        ("two_products", BlockNames(("BM", "BN"), ("BK",), ("BM", "BN"))),  # a counter times BK
        ("int8_weights", BlockNames(("BM", "BN"), ("BK",), ("BM", "BN"))),  # block pointers
        ("tma_gelu", BlockNames(("BM", "BN"), ("BK",), ("BM", "BN"))),
        ("conv_nhwc", BlockNames(("PIXELS", "FILTERS"), ("CHANNELS",), ("PIXELS", "FILTERS"))),
        ("experts_int8", BlockNames(("TOKENS", "FEATURES"), ("DEPTH",), ("TOKENS", "FEATURES"))),
        # A head's number multiplies HEAD_DIM, but the grid is not divided by it.
        ("chunk_scan", BlockNames(("BLOCK_M",), ("BLOCK_K",), ("BLOCK_M", "HEAD_DIM"))),
        ("layer_norm", BlockNames(("ROWS",), ("BLOCK",))),
        ("log_sum_exp", BlockNames((), ("BLOCK",))),
        ("softmax", BlockNames(("ROWS",))),  # N is the row's length
    ],
)
def test_the_names_of_a_family(family, expected):
    assert at_lines((SWEEPS / f"{family}.py").read_text(), EVERY_LINE) == expected


def names_in(body):
    head = "@triton.jit\ndef f(x, n, " + ", ".join(f"{c}: tl.constexpr" for c in "MNKGR") + "):\n"
    return at_lines(head + indent(dedent(body), "    "), EVERY_LINE)


TILE = """
rows = tl.program_id(0) * M + tl.arange(0, M)
low = tl.zeros((M, R), tl.float32)
cols = tl.program_id(axis=1).to(tl.int64) * N + tl.arange(0, N)
total = tl.zeros((M, N), tl.float32)
"""
PRODUCT = "total += tl.dot(tl.load(x + at + tl.arange(0, K)), x)"


@pytest.mark.parametrize(
    ("loop", "bars_pipeline"),
    [
        (f"for at in range(tl.program_id(2) * K, n, K * G): {PRODUCT}", False),
        (f"for j in range(n):\n at = tl.load(x + j // G) * n + j % G * K\n {PRODUCT}", False),
        (f"for at in range(0, n, K):\n for tap in tl.static_range(3): {PRODUCT}", False),
        (f"for at in range(0, n, K):\n if G: {PRODUCT}", False),
        (f"for at in range(0, n, K):\n if tl.load(x + at): {PRODUCT}", True),
        (f"while at < n:\n {PRODUCT}\n at += K", True),
    ],
)
def test_the_step_of_a_product(loop, bars_pipeline):
    found = names_in(TILE + loop)
    assert found == BlockNames(("M", "N"), ("K",), ("M", "N"), bars_pipeline=bars_pipeline)
    assert found.axes == {"M": 0, "N": 1}


@pytest.mark.parametrize(
    ("b", "operand", "expected"),
    [
        ("tl.load(x)", "b", True),
        ("tl.load(x)", "tl.trans(b)", True),
        ("x.load([0, at]).T", "b", True),
        ("tl.load(x)", "b.to(tl.float16)", False),
        ("tl.load(x) * n", "b", False),
        ("tl.load(x)\n b *= n", "b", False),
    ],
)
def test_whether_the_second_operand_is_worked_on(b, operand, expected):
    loop = f"for at in range(0, n, K):\n b = {b}\n total += tl.dot(tl.load(x) * n, {operand})"
    assert names_in(TILE + loop).passes_b_on == expected


def test_a_persistent_loop_has_no_step_of_its_own():
    found = names_in("""
        start = tl.program_id(0)
        for tile in tl.range(start, n, G):
            total = tl.zeros((M, N), tl.float32)
            for i in range(n):
                total += tl.dot(x.load([tile // n * M, i * K]), x.load([tile % n * N, i * K]))
    """)
    assert (found, found.axes) == (BlockNames(("M", "N"), ("K",), ("M", "N"), strides=True), {})


@pytest.mark.parametrize(
    ("loop", "expected"),
    [
        (
            "for i in range(M): tl.load(x + (own * M + i) * N + cols)",
            BlockNames(("M",), walks_tile=True),
        ),
        (
            "for i in range(own * M, own * M + M): tl.load(x + i * n + cols)",
            BlockNames(("M",), walks_tile=True),
        ),
        ("for i in range(0, M, N): tl.load(x + own * M + i + cols)", BlockNames((), ("N",))),
        ("for i in range(n): tl.load(x + i * n + own * N + cols)", BlockNames(("N",))),
        ("for i in range(own, n, G): tl.load(x + i * N + cols)", BlockNames(("N",), strides=True)),
    ],
)
def test_what_a_loop_without_products_walks(loop, expected):
    assert names_in("own = tl.program_id(0)\ncols = tl.arange(0, N)\n" + loop) == expected


def test_only_the_functions_that_ran_count():
    first, second = ((SWEEPS / f"{name}.py").read_text() for name in ("softmax", "gated_silu"))
    assert at_lines(first + second, range(first.count("\n"))) == BlockNames(("ROWS",))


@pytest.mark.parametrize(
    "source", ["def f(:", "x = 1\0", "x = " + "(" * 5000, "x = " + "-" * 50_000 + "1"]
)
def test_what_is_no_python_has_no_names(source):
    assert at_lines(source, EVERY_LINE) is None
