"""The knobs of Triton kernels, against sweeps in which every setting was timed."""

from dataclasses import replace
from functools import cache

import knobs
import pytest
from support import analysed, launches, recorded, rules_from
from sweep_cases import case_of, sweep, workload_of
from workloads import LIKELY, block_workload

from ncu_topdown.analysis.main_loop import unrolled_steps
from ncu_topdown.errors import RuleError
from ncu_topdown.model.mechanisms.reblocking import reblock
from ncu_topdown.model.quantities import Count
from ncu_topdown.result import Knob
from ncu_topdown.sass.products import Chain, Mma

# One sweep for each form of loop; benchmarks/knobs.py scores them all.
LOOPS = ["matmul-large", "attention-full", "attention_keys_grad-full", "two_products-layer"]
LOOPS += ["scaled_fp8-layer", "tma_gelu-layer", "skinny-long"]
BLOCKS = ["log_sum_exp-vocabulary", "softmax-short", "softmax-long", "layer_norm-few"]


@cache
def cases(name):
    pairs = zip(sweep(name).profiled, launches(name), strict=True)
    return {setting: knobs.Case(sweep(name), setting, analysed(*each)) for setting, each in pairs}


def test_the_first_knob_gains_and_the_best_setting_is_left_alone():
    found = knobs.scores([case for name in LOOPS + BLOCKS for case in cases(name).values()])
    shares = {title: part / whole for title, (part, whole) in found.items()}
    assert shares["First knob gains"] >= 0.85
    assert shares["Its share of the best notch"] >= 0.8
    assert shares["Best settings promised a gain"] == 0
    assert shares["Median factor"] <= 1.2


@pytest.mark.parametrize("name", LOOPS)
def test_the_knobs_are_read_as_they_were_set(name):
    for setting in sweep(name).profiled:
        loop = workload_of(name, setting).loop
        sides = (loop.rows,) if loop.score_depth else (loop.rows, loop.columns)
        assert (*sides, loop.step, loop.warps, loop.stages) == setting


@pytest.mark.parametrize(
    ("name", "setting", "expected"),
    [
        ("skinny-long", (64, 64, 64, 4, 3), {"all_rows": 16}),
        ("matmul-large", (64, 64, 32, 4, 1), {"all_rows": float("inf"), "duplication": 1}),
        ("scaled_fp8-layer", (128, 64, 64, 4, 3), {"is_promoted": True, "accumulators": 128}),
        ("two_products-layer", (32, 32, 32, 4, 3), {"products": 2, "duplication": 2}),
        ("attention_keys_grad-full", (64, 64, 8, 1), {"score_products": 2, "duplication": 2}),
        ("int8_weights-prefill", (128, 128, 64, 4, 3), {"is_converted": True, "loaded_bytes": 1}),
    ],
)
def test_the_form_of_a_loop(name, setting, expected):
    loop = workload_of(name, setting).loop
    assert {key: getattr(loop, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "setting", "expected"),
    [
        # A division's conversions reach no operand.
        ("conv_nhwc-downsample", (256, 32, 32, 8, 2), {"is_converted": False, "line_waste": 2}),
        # DRAM supplies as much as the weights' tiles stream, but it is the image.
        ("conv_nhwc-downsample", (256, 64, 64, 8, 3), {"all_rows": 98 * 256, "line_waste": 1}),
        # Warpgroups stand side by side; then one warpgroup has two instructions that do.
        ("experts_int8-decode", (64, 128, 64, 8, 4), {"has_exact_sides": True}),
        ("experts_int8-decode", (64, 256, 64, 4, 4), {"loaded_bytes": 1, "is_indirect": False}),
        ("experts_int8-decode", (16, 128, 64, 4, 2), {"all_rows": pytest.approx(18, abs=1.5)}),
        # Every thread loads the rows' log-sums, which are no part of the tiles.
        ("attention_keys_grad-full", (64, 64, 8, 1), {"step_bytes": 2 * 64 * 64 * 2}),
        ("matmul-large", (64, 64, 32, 4, 1), {"is_b_transposed": True, "line_waste": 1.5}),
        # It is A that is converted, though it goes back to shared memory.
        ("headwise_linear-blocks", (256, 64, 64, 8, 3), {"converts_rows": True, "loaded_bytes": 2}),
        ("headwise_linear-latent", (64, 256, 128, 8, 3), {"all_columns": pytest.approx(128, 0.1)}),
        # The buffer of its outputs is as large as two stages.
        ("persistent_linear-qkv", (128, 256, 32, 8, 3), {"is_persistent": True}),
        # One sum is spilled between two of its products.
        ("softcap_window-prefill", (256, 128, 8, 1), {"columns": 128}),
    ],
)
def test_what_feeds_a_loop(name, setting, expected):
    loop = workload_of(name, setting).loop
    sides = (loop.rows,) if loop.score_depth else (loop.rows, loop.columns)
    assert (*sides, loop.step, loop.warps, loop.stages) == setting
    assert {key: getattr(loop, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "setting", "rule"),
    [
        ("experts_int8-decode", (64, 256, 64, 8, 4), "longer_step"),  # DRAM serves half lines
        ("conv_nhwc-downsample", (256, 64, 32, 4, 2), "squarer_tile"),
        ("layer_norm-many", (2, 512, 2), "reuse_from_dram"),  # L2 loses the rows
        ("chunk_scan-train", (32, 32, 4, 1), "larger_tile"),  # the work on A stays
        ("chunk_scan-prefill", (32, 64, 8, 4), "larger_tile"),  # a stale register is no score
        ("nearest_centroid-index", (64, 32, 8, 1), "larger_tile"),  # warps no longer share rows
        ("embedding_bag-features", (32, 64, 2), "masked_steps"),
        ("lora_expand-prefill", (64, 256, 64, 4, 3), "smaller_tile"),  # most time is after the loop
    ],
)
def test_a_turn_gains_what_it_says(name, setting, rule):
    case = case_of(name, setting)
    assert case.finding.rule == rule
    assert knobs.factor(case.finding.speedup.estimate, case.whole_gain) < 1.15


@pytest.mark.parametrize(
    ("setting", "title", "knob"),
    [
        ((16, 2, 4, 1), "Lower num_warps to 2", "warps"),
        ((8, 1, 1, 2), "Stop pipelining the loop", "stages"),
    ],
)
def test_tritons_own_bank_conflicts_have_a_knob(setting, title, knob):
    case = case_of("deformable_sampling-decoder", setting)
    assert (case.finding.title, [each.name for each in case.finding.knobs]) == (title, [knob])
    assert case.gain > 1.5


@pytest.mark.parametrize("setting", [(256, 4, 1), (128, 1, 2)])
def test_a_fixed_grid_that_strides_gets_a_longer_step_and_no_smaller_block(setting):
    case = case_of("adamw-shard", setting)
    assert "tile" not in [each.name for each in case.finding.knobs]
    assert case.gain > 1.3


def test_a_weighted_sum_of_gathers_has_no_tile_of_registers():
    findings = case_of("deformable_sampling-encoder", (16, 4, 2, 1)).kernel.findings
    assert "reuse_in_registers" not in [each.rule for each in findings]


def test_the_drivers_shared_memory_comes_from_the_report():
    assert workload_of("matmul-large", (64, 64, 32, 4, 1)).launch.limits.reserved_bytes == 1024


@pytest.mark.parametrize(
    ("sections", "fills", "steps"), [(3, 4, 4), (2, 4, 2), (4, 8, 4), (4, 1, 1)]
)
def test_a_step_takes_whole_instructions(sections, fills, steps):
    chain = Chain(Mma(128, 8, 16, 2, False), depth=64, sections=sections)
    assert unrolled_steps(chain, fills) == steps


def test_a_heads_size_is_no_knob():
    best = case_of("chunk_scan-train", (32, 32, 4, 1)).finding
    assert (best.title, best.knobs[0].parameters) == ("Raise BLOCK_M to 64", ("BLOCK_M",))
    assert case_of("chunk_scan-train", (64, 64, 4, 3)).promise < knobs.WORTH_TURNING


def test_a_search_keeps_each_row_in_one_warp():
    assert not workload_of("nearest_centroid-codebook", (64, 128, 4, 3)).loop.has_softmax
    assert case_of("nearest_centroid-codebook", (64, 128, 4, 3)).finding is None


def test_a_shorter_step_first_drops_the_masked_lanes():
    start = workload_of("embedding_bag-features", (128, 128, 8)).blocks
    for step, setting in ((1 / 2, (64, 64, 2)), (1 / 4, (64, 32, 2)), (1 / 8, (256, 16, 1))):
        said = start.turned(1, step, 1, LIKELY)
        seen = workload_of("embedding_bag-features", setting).blocks
        assert (said.trips, said.filled) == pytest.approx((seen.trips, seen.filled), 0.07)


def test_more_warps_keep_fewer_rows_in_l2():
    start = workload_of("layer_norm-many", (2, 512, 2))
    read = reblock(start, LIKELY, warps=8).counts[Count.DRAM_READ]
    assert read == pytest.approx(start.counts[Count.DRAM_READ] / 2, rel=0.1)


def test_a_tile_that_a_loop_walks_gives_a_thread_no_more_at_a_time():
    start = block_workload(walks_tile=True)
    after = reblock(start, LIKELY, tile=2)
    assert (after.blocks.trips, after.blocks.thread_bytes) == (128, start.blocks.thread_bytes)
    assert after.launch.blocks == start.launch.blocks / 2


def with_source(name, setting, old, new):
    launch, code = recorded(name, sweep(name).profiled.index(setting))
    sources = {file: text.replace(old, new) for file, text in code.sources.items()}
    assert sources != code.sources
    return analysed(launch, replace(code, sources=sources))


def test_more_stages_are_no_knob_of_a_while_loop():
    old, new = "for done in range(0, k, BK):", "while done < k:"
    kernel = with_source("scaled_fp8-layer", (64, 64, 64, 4, 1), old, new)
    assert "deeper_pipeline" not in [step.finding.rule for step in kernel.plan]
    assert kernel.best.knobs[0].name != "stages"


def test_the_advice_uses_the_authors_names():
    best = cases("two_products-layer")[32, 64, 64, 4, 3].kernel.best
    assert best.fix.startswith("BM x BN is 32 x 64; try 64 x 64, with BK=64, num_warps=4")
    assert best.knobs == (
        Knob(name="tile", direction="up", now=2048, suggested=4096, factor=2, parameters=("BM",)),
    )
    best = cases("log_sum_exp-vocabulary")[256, 8, 3].kernel.best
    assert (best.cause, best.title) == ("narrow_access", "Multiply BLOCK by 8")
    assert best.knobs == (Knob(name="step", direction="up", factor=8),)


def test_without_the_source_the_knobs_have_their_usual_names():
    launch, code = recorded(
        "matmul-large", sweep("matmul-large").profiled.index((64, 64, 32, 4, 1))
    )
    plan = analysed(launch, replace(code, sources={})).plan
    assert any("BLOCK_M x BLOCK_N is 64 x 64" in step.finding.fix for step in plan)


def test_a_knob_that_the_source_lacks_is_not_named():
    turned = {
        k.name
        for c in cases("log_sum_exp-vocabulary").values()
        for s in c.kernel.plan
        for k in s.finding.knobs
    }
    assert turned == {"step", "warps"}


@pytest.mark.parametrize(
    ("name", "setting", "cause"),
    [
        ("softmax-long", (8, 1), "local_memory"),
        ("softmax-short", (1, 4), "small_blocks"),
        ("matmul-large", (256, 128, 32, 4, 4), "local_memory"),
        ("attention_keys_grad-full", (64, 64, 8, 1), "duplicated_work"),
    ],
)
def test_a_knob_stands_under_its_cause(name, setting, cause):
    case = cases(name)[setting]
    assert (case.finding.cause, case.gain > 1.5) == (cause, True)


def test_a_kernel_that_would_spill_gets_no_larger_tile():
    plan = cases("scaled_fp8-layer")[64, 128, 128, 4, 4].kernel.plan
    assert all(len(s.finding.knobs) > 1 for s in plan if s.finding.rule == "larger_tile")
    assert sweep("scaled_fp8-layer").gain((64, 128, 128, 4, 4), (128, 128, 128, 4, 4)) < 0.5


@pytest.mark.parametrize(
    "sizes", [{"warps": 8}, {"warps": 1 / 16}, {"step": 128}, {"tile": 64}, {"tile": 0}]
)
def test_blocks_that_do_not_fit_change_nothing(sizes):
    start = block_workload()
    assert reblock(start, LIKELY, **sizes) is start


def test_a_tile_of_one_row_is_not_halved():
    assert not workload_of("layer_norm-few", (1, 128, 2)).blocks.has_tile_to_halve
    assert workload_of("layer_norm-few", (2, 512, 2)).blocks.has_tile_to_halve
    start = block_workload(has_tile_to_halve=False)
    assert reblock(start, LIKELY, tile=1 / 2) is start


def test_loads_widen_only_as_far_as_they_are_aligned():
    aligned, unaligned = (reblock(block_workload(widest=n), LIKELY, step=8).blocks for n in (16, 4))
    assert (aligned.width, aligned.loads, aligned.trips) == (16, 2, 8)
    assert (unaligned.width, unaligned.loads) == (4, 8)


def test_a_rule_file_can_narrow_a_rule_and_change_its_tries(tmp_path):
    found = recorded("softmax-short", sweep("softmax-short").profiled.index((1, 4)))
    rules = rules_from(tmp_path, "advice: {short_programs: {tries: [{tile_by: 2}]}}")
    assert analysed(*found, rules).best.title == "Double ROWS"
    rules = rules_from(tmp_path, "advice: {short_programs: {unless: registers > 1}}")
    assert "short_programs" not in [each.rule for each in analysed(*found, rules).findings]
    with pytest.raises(RuleError, match="'tile_buy' is not in let"):
        rules_from(tmp_path, "advice: {short_programs: {tries: [{tile_buy: 2}]}}")
