"""Forms of Triton kernel that need a mechanism of their own, against their sweeps."""

import knobs
import pytest
from sweep_cases import case_of, sweep, workload_of
from workloads import LIKELY, block_workload, duration

from ncu_topdown.model.mechanisms.reblocking import reblock
from ncu_topdown.model.mechanisms.tuning import retune

MMA_RATE = 4096 / 3  # multiply-adds per cycle that Hopper's mma.sync does with 16 bits


@pytest.mark.parametrize(
    ("name", "setting", "duplication"),
    [
        ("latent_decode-deepseek", (32, 32, 8, 1), 2),
        ("latent_decode-deepseek", (16, 16, 4, 3), 2),
        ("wide_head_tma-encoder", (32, 64, 4, 3), 1),
        ("clip_loss_grad-clip", (32, 32, 8, 3), 2),
    ],
)
def test_warps_side_by_side_share_out_the_step(name, setting, duplication):
    loop = workload_of(name, setting).loop
    assert (loop.rows, loop.step, loop.warps, loop.stages) == setting
    assert (loop.is_side_by_side, loop.duplication) == (True, duplication)
    assert loop.rate == pytest.approx(MMA_RATE, rel=0.01)  # so the products are counted right


def test_the_rows_and_the_scores_take_shared_memory_too():
    found = workload_of("latent_decode-deepseek", (16, 16, 4, 3))
    own = found.launch.shared_bytes - found.launch.limits.reserved_bytes
    assert found.loop.shared_bytes == pytest.approx(own, rel=0.01)


def test_repeated_scores_are_put_down_to_the_step():
    finding = case_of("latent_decode-deepseek", (32, 64, 16, 3)).finding
    assert finding.problem.startswith("16 warps share a step of 64 keys, and a warp takes 8")


@pytest.mark.parametrize("setting", [(64, 32, 8, 3), (128, 32, 8, 4)])
def test_attention_that_tma_feeds_is_read_as_it_was_set(setting):
    loop = workload_of("wide_head_tma-encoder", setting).loop
    assert (loop.rows, loop.step, loop.warps, loop.stages) == setting


def test_scaled_products_are_read_from_a_loop_that_is_unrolled_whole():
    loop = workload_of("blockwise_fp8-prefill", (128, 32, 128, 8, 3)).loop
    assert (loop.rows, loop.columns, loop.step, loop.trips) == (128, 32, 128, 16)
    assert (loop.is_promoted, loop.loaded_bytes) == (True, pytest.approx(1, rel=0.1))


def test_a_transposed_tf32_tile_is_kept_off_wgmma():
    name, setting = "relation_grad_tf32-rgcn", (32, 64, 32, 4, 2)
    start = workload_of(name, setting)
    assert retune(start, LIKELY, rows=64, warpgroup_speed=1.5) is start
    assert sweep(name).gain(setting, (64, *setting[1:])) < 0.5


@pytest.mark.parametrize(
    "name",
    [
        "dgrad_quick_gelu-vit_b",  # what its epilogue loads takes registers
        "ternary_decode-decode",  # masks unpack its weights
        "bias_dropout_add-encoder",  # a generator's integers are work on each element
        "edge_scatter_add-graph",  # a larger tile saves none of its atomics
        "interleaved_rope-prefill",
        "chirp_waveform-samples",
        "single_query_decode-decode",
        "block_sparse_linear-pruned",
    ],
)
def test_the_best_setting_is_promised_nothing_by_a_knob(name):
    assert case_of(name, sweep(name).profiled[0]).promise < knobs.WORTH_TURNING


@pytest.mark.parametrize(
    ("name", "setting", "rule", "side"),
    [
        ("interleaved_rope-prefill", (8, 4), "uncoalesced_global", "BLOCK_T"),
        ("fused_gate_grad-nhwc", (8, 16, 4), "uncoalesced_global", "XBLOCK"),
        ("max_pool-stem", (32, 32, 4), "shallow_blocks", "BLOCK_C"),  # half of each line is used
        ("chirp_waveform-samples", (1024, 4), "instruction_cache", None),
        ("ieee_sgemm-dense", (128, 32, 16, 4, 2), "few_products", None),
    ],
)
def test_the_tile_is_turned_on_the_side_that_gains(name, setting, rule, side):
    case = case_of(name, setting)
    knob = case.finding.knobs[0]
    assert (case.finding.rule, knob.name) == (rule, "tile")
    assert knob.parameters == ((side,) if side else ())
    assert case.gain > 1.25


def test_a_scatter_whose_rows_now_and_then_meet_is_still_one():
    name = "edge_scatter_add-graph"
    (finding,) = case_of(name, sweep(name).profiled[0]).kernel.findings
    assert (finding.title, finding.redesign) == ("Group the updates by their row", True)


def test_a_vector_that_is_split_for_a_wider_type_is_not_called_uncoalesced():
    findings = case_of("adamw-shard", (512, 2, 1)).kernel.findings
    assert "uncoalesced_global" not in [each.cause for each in findings]


@pytest.mark.parametrize(
    ("setting", "turn", "new"),
    [
        ((1024, 2, 2), {"stages": 3}, (1024, 2, 3)),
        ((512, 4, 3), {"step": 2}, (1024, 4, 3)),
        ((512, 16, 1), {"warps": 1 / 2}, (512, 8, 1)),  # all programs then run in one wave
    ],
)
def test_a_streaming_loop_gains_what_the_model_says(setting, turn, new):
    name = "kl_divergence-distil"
    start = workload_of(name, setting)
    said = duration(start) / duration(reblock(start, LIKELY, **turn))
    assert start.blocks.stages == setting[-1]
    assert knobs.factor(said, sweep(name).gain(setting, new)) < 1.1


def test_only_a_pipelined_loop_has_stages_to_turn():
    start = block_workload()
    assert reblock(start, LIKELY, stages=3) is start


def test_a_block_does_not_outgrow_the_instruction_cache():
    start = block_workload(code_bytes=LIKELY.cached_code)
    assert reblock(start, LIKELY, step=2) is start
    assert reblock(start, LIKELY, warps=2) is not start


def test_only_the_contiguous_side_lengthens_the_runs():
    start = block_workload(run_bytes=32, runs_along="tile", has_other_side=True).blocks
    runs = [start.turned(2, 1, 1, LIKELY, widens).run_bytes for widens in (True, False)]
    assert runs == [64, 32]
