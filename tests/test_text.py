"""Numbers, names and phrases as they are shown, and the registry of formats."""

from pathlib import Path
from typing import get_args

import pytest
from support import cli, report, result

import ncu_topdown
from ncu_topdown.renderers import charts, escape, registry, words
from ncu_topdown.result import Node, Roofline
from ncu_topdown.text import formats, names
from ncu_topdown.text.decoding import decode


@pytest.mark.parametrize(
    ("function", "value", "text"),
    [
        (formats.listed, ["scale", "shift"], "scale, shift"),
        (formats.listed, ["bf16 matmul, unaligned", "sort"], "bf16 matmul, unaligned; sort"),
        (formats.percent, 0.0994, "9.9%"),
        (formats.percent, 0.0996, "10%"),
        (formats.factor, 1.994, "1.99x"),
        (formats.factor, 1.996, "2.0x"),
        (formats.factor, 9.96, "10x"),
        (formats.duration, 999_600, "1 ms"),
        (formats.duration, 431_000, "431 µs"),
        (formats.size, 1536, "1.54 kB"),
        (formats.count, 2_500_000, "2.5 million"),
        (formats.shape, (32, 1, 1), "32"),
        (formats.shape, (1, 8, 1), "1x8"),
        (names.canonical, "f<(int)8, (bool)1>", "f<8,1>"),
        (formats.part, 0.999, "over 99%"),
        (escape.printable, "a\x1b\n", "a\\x1b\\n"),
        (escape.code_span, "a`b", "`` a`b ``"),
        (escape.web_url, "javascript:x", None),
        (words.bar, 0.5, "█" * 10),
        (decode, "größe".encode("utf-16"), "größe"),
    ],
)
def test_as_shown(function, value, text):
    assert function(value) == text


def test_tiles_stand_side_by_side_under_their_parent():
    children = tuple(Node(id=n, share=s, share_of_parent=s) for n, s in (("a", 0.25), ("b", 0.75)))
    tiles = charts.icicle(Node(id="root", share=1, children=children), 0.5)
    assert [(tile.left, tile.width) for tile in tiles] == [(0, 50), (0, 12.5), (12.5, 37.5)]


@pytest.mark.parametrize(
    ("operations", "roof"), [(1e12, "50% of the DRAM"), (3e13, "75% of the FP32")]
)
def test_the_roofline_names_the_roof_above_the_kernel(operations, roof):
    data = Roofline(
        pipe="FP32", operations=operations, peak_operations=4e13, bytes=2e12, peak_bytes=4e12
    )
    plot = charts.roofline(data)
    assert plot.caption.endswith(f"{roof} roof.")
    assert plot.y > plot.roof_y


def test_one_registry_serves_the_api_and_the_command(tmp_path):
    assert set(get_args(registry.FormatName)) == set(registry.FORMATS)
    for extension, name in registry.EXTENSIONS.items():
        assert registry.format_of(Path(f"r{extension.upper()}")) == name
    printed = cli(report("transpose"), "--format", "csv", cwd=tmp_path).stdout
    assert printed == ncu_topdown.render(result("transpose"), "csv")
    with pytest.raises(ncu_topdown.OutputError, match="use text, html"):
        ncu_topdown.render(result("transpose"), "pdf")
