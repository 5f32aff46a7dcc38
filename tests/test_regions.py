"""Time by function and loop, on real recordings."""

from dataclasses import replace

import pytest
from support import analysed, launches, recorded


def paths(kernel):
    """Each region under the names that lead to it, with a loop as its first line."""
    found = []
    for each in kernel.regions:
        found.append(
            () if each.parent is None else (*found[each.parent], each.name or each.first_line)
        )
    return dict(reversed([*zip(found, kernel.regions, strict=True)]))


def test_the_regions_of_a_tiled_product():
    kernel, loop, *_ = analysed(*recorded("gemm_naive", 1)).regions
    assert (kernel.kind, kernel.share, kernel.parent) == ("function", 1, None)
    assert (loop.kind, loop.parent, loop.first_line, loop.last_line) == ("loop", 0, 11, 16)
    assert (loop.trips, loop.share > 0.95) == (1536 / 32, True)


def test_an_inlined_function_is_a_region():
    inlined = paths(analysed(*recorded("row_sum", 1)))["warp_sum",]
    assert (inlined.kind, inlined.file.endswith("zoo.cuh")) == ("function", True)


@pytest.mark.parametrize(
    ("name", "position", "path", "least"),
    [
        ("kmeans_assign", 4, (117, "label", 65), 0.85),
        ("expert_products", 5, (351, "consume", 288), 0.7),
        ("video_preprocess", 0, ("box_sums", 29), 0.3),
        ("triton_causal_attention", 4, ("sweep", 46), 0.7),  # no calls are recorded
        ("small_callee", 0, (17, "spring_apart", "spring"), 0.2),  # one is not inlined
    ],
)
def test_loops_and_functions_nest_as_in_the_source(name, position, path, least):
    assert paths(analysed(*recorded(name, position)))[path].share > least


def test_a_loop_holds_the_compilers_subroutines_that_it_calls():
    _, loop, *_ = analysed(*recorded("hash_mix", 0)).regions
    assert (loop.kind, loop.share > 0.9) == ("loop", True)


def test_without_recorded_calls_the_source_names_the_possible_callers():
    launch, code = recorded("top_k_gating", 4)
    bare = replace(code, lines=tuple(replace(line, callers=()) for line in code.lines))
    assert not any(each.callers for each in analysed(launch, code).regions)
    assert paths(analysed(launch, bare))["network",].callers == ("gate_networks", "merge")


@pytest.mark.parametrize("name", ["expert_products", "euler_fluxes", "triton_causal_attention"])
def test_a_region_holds_those_inside_it(name):
    for launch, code in launches(name):
        regions = analysed(launch, code).regions
        for at, region in enumerate(regions):
            inside = [each for each in regions if each.parent == at]
            assert sum(each.share for each in inside) <= region.share + 1e-3
            assert sum(each.instructions for each in inside) <= region.instructions
            assert region.parent is None or region.parent < at
