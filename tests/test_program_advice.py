"""Advice between kernels: when each rule holds, when it keeps silent, and what it promises."""

import lzma
import shutil
from dataclasses import replace

import pytest
from programs import (
    backward,
    between,
    launch,
    lines,
    operator,
    program,
    recording,
    rules_of,
    seed,
    stream,
)
from support import CORPUS, assert_presentable, book, needs_cases, rules_from

import ncu_topdown
from ncu_topdown import RuleError
from ncu_topdown.analysis import explain

PYTORCH = CORPUS.parent / "cases" / "pytorch"
DURATION = "gpu__time_duration.sum"
ALLOCATED = "profiler__replayer_bytes_mem_accessible.avg"


def chain(line=None, **options):
    return [launch(kind, line, **options) for kind in ("mul", "add", "tanh")]


def product(kind, line=None, *nvtx, **options):
    """A recorded tensor kernel that is far from its best."""
    return launch(kind, line, *nvtx, base=recording("triton_matmul")[1], **options)


def own(name, opcode, **changes):
    return replace(launch(f"{name}(float *)"), opcodes={opcode: 1e6, "LDG.E": 1e6}, **changes)


def own_chain(**changes):
    steps = ("scale", "FMUL"), ("shift", "FADD"), ("clip", "FMNMX")
    return [own(*each, **changes) for each in steps]


def test_fusion_saves_the_round_trips():
    (fix,) = between(*chain(12))
    one = stream().metrics[DURATION]
    assert (fix.cause, lines(fix)) == ("fusion", [("model.py", 12), ("train.py", 9)])
    assert one < fix.saved_ns < fix.saved_high_ns < 2.1 * one
    assert "F.gelu" in fix.fix


def test_each_function_is_a_fix_of_its_own_and_its_calls_are_one():
    first, second = chain(12, function="act"), chain(30, function="norm")
    fixes = between(*first, *second, product("matmul", 40), *first)
    assert [lines(each)[0][1] for each in fixes] == [12, 30]
    assert fixes[0].saved_ns == pytest.approx(2 * fixes[1].saved_ns, abs=2)


def test_many_small_fusions_are_one_fix():
    (fix,) = between(*(x for line in range(1, 61) for x in chain(line, function=f"f{line}")))
    assert fix.title == "Fuse 180 memory-bound launches"


def test_a_loop_is_not_fused_across_its_turns():
    for body in (chain(), chain()[:2]):
        once, often = between(*body), between(*body * 6)
        assert often[0].saved_ns == pytest.approx(6 * once[0].saved_ns, abs=6)


@pytest.mark.parametrize(
    "kinds",
    [
        "mul mul mul mul",  # a benchmark's repeats
        "mul mul mul add add add",
        "mul matmul add matmul tanh",  # not neighbours
        "random mul add",  # a test's inputs
        "mine(int) add abs tanh",  # and its check
        "triton_poi_fused_add_0 triton_poi_fused_mul_1 triton_red_fused_sum_2",  # compiled already
    ],
)
def test_what_is_no_chain_gets_no_fusion(kinds):
    assert rules_of(*map(launch, kinds.split())) == []


@pytest.mark.parametrize("field", ["stream", "thread", "file_index"])
def test_launches_of_other_streams_threads_and_files_are_no_neighbours(field):
    assert rules_of(*(replace(x, **{field: i}) for i, x in enumerate(chain()))) == []


def test_a_filter_makes_no_neighbours():
    kinds = ["mul", "matmul", "add", "matmul", "tanh"]
    assert between(*map(launch, kinds), kernel="elementwise") == []


def test_hand_written_kernels_in_a_chain():
    (fix,) = between(*own_chain())
    assert (fix.cause, fix.kernels) == ("fusion", (0, 1, 2))
    assert fix.share_of_time == pytest.approx(2 / 3, abs=0.07)
    assert "scale, shift and clip" in fix.problem


def test_hand_written_kernels_that_are_no_chain():
    first, second, third = own_chain()
    slow = replace(first, metrics=launch("x", time=3).metrics)
    larger = replace(second, metrics=launch("x", time=8, read=8, written=8).metrics)
    assert rules_of(first, second) == []
    assert rules_of(slow, second, third) == []
    assert rules_of(first, larger, third) == []
    assert rules_of(*(own(name, "FFMA") for name in "abc")) == []
    assert rules_of(first, first, second, second, third, third) == []


def test_kernels_with_room_for_buffers_of_their_own_need_a_range():
    roomy = dict(stream().metrics) | {ALLOCATED: 1e10}
    assert rules_of(*own_chain(metrics=roomy)) == []
    assert rules_of(*own_chain(metrics=roomy, nvtx=("update",))) == ["kernel_chain"]


def test_no_part_of_a_ladder_is_a_chain():
    rungs = recording("row_softmax")
    assert [rules_of(*rungs[start:]) for start in range(len(rungs) - 2)] == [[]] * 4


def test_a_launch_counts_in_one_fix():
    slow = recording("relu_scalar")[0]
    alone = program(slow, launch("mul")).opportunities
    fused = program(*(replace(x, metrics=slow.metrics) for x in own_chain())).opportunities
    assert [each.scope for each in alone] == ["kernel"]
    assert [each.scope for each in fused] == ["program"]
    assert rules_of(*[launch("double_add")] * 2, *chain()) == ["fusion", "accidental_float64"]


def test_unaligned_names_the_dimension_and_its_forward_line():
    def linear(line, sequence, width):
        outer = operator("aten::linear", sequence, (77, 512), (width, 512))
        inner = operator("aten::mm", sequence, (77, 512), (512, width))
        return product("unaligned", line, outer, inner)

    gradient = backward("unaligned", 1, (77, 1002), (1002, 512), base=recording("triton_matmul")[1])
    stacked, other = between(linear(5, 1, 1002), linear(6, 2, 2004), linear(7, 3, 50), gradient)
    assert stacked.title == "Pad the dimension 1,002 to 1,024"
    assert lines(stacked)[:2] == [("model.py", 5), ("model.py", 6)]
    assert stacked.saved_ns == pytest.approx(3 * other.saved_ns, abs=3)
    assert rules_of(product("matmul"), launch("add")) == []


def test_a_backward_pass_without_lines_is_shared_among_the_forward_fixes():
    forward = [*chain(12, function="act"), product("matmul", 20), *chain(30, function="norm")]
    before = between(*forward, seed("backward"))
    after = between(*forward, seed(), *(backward(kind) for kind in ("mul", "add", "tanh")))
    assert list(map(lines, after)) == list(map(lines, before))
    assert after[0].saved_ns == pytest.approx(1.5 * before[0].saved_ns, rel=0.01)
    assert "estimated share of the backward pass" in after[0].problem


def test_unfused_attention():
    def attention(softmax, scores=1.0):
        first = launch("matmul", 20, read=0.1, written=scores)
        return first, launch("mul", 20), launch(softmax, 21), launch("matmul", 22, written=0.05)

    (fix,) = between(*attention("softmax"))
    assert (fix.cause, sorted(lines(fix)[:3])) == (
        "unfused_attention",
        [("model.py", line) for line in (20, 21, 22)],
    )
    assert "unfused_attention" not in rules_of(*attention("log_softmax"))  # a classifier
    assert "unfused_attention" not in rules_of(*attention("softmax", scores=0.05))  # a router


def test_fp32_products():
    sgemm = launch("sgemm", 8, base=recording("sgemm")[-1])
    (fix,) = between(sgemm, launch("add"))
    assert (fix.cause, fix.redesign, lines(fix)[0]) == ("tensor_cores", True, ("model.py", 8))
    assert 0.7 < fix.saved_ns / sgemm.metrics[DURATION] < 0.9
    assert "set_float32_matmul_precision" in fix.fix
    assert "cublasSetMathMode" in between(replace(sgemm, stack=()))[0].fix
    volta = {"device__attribute_compute_capability_major": 7}
    assert rules_of(replace(sgemm, metrics=sgemm.metrics | volta)) == []
    assert rules_of(launch("sgemm")) == []  # memory-bound


def test_tf32_is_not_advised_for_a_convolution_that_cudnn_keeps_in_fp32():
    def convolution(channels):
        shapes = operator("aten::conv2d", 1, (32, channels, 64, 64), (512, channels, 3, 3))
        return launch("fp32_conv", 8, shapes, base=recording("sgemm")[-1])

    assert rules_of(convolution(64)) == ["fp32_products"]
    assert rules_of(convolution(3)) == []
    assert rules_of(convolution(64), product("tf32_conv")) == []  # it is allowed already


def test_fused_attention_in_fp32_and_its_own_steps():
    (fix,) = between(product("fp32_attention", 5), launch("add"))
    assert (fix.rule, fix.redesign, lines(fix)[0]) == ("float_attention", True, ("model.py", 5))
    inside = operator("aten::scaled_dot_product_attention", 1, (8, 64))
    assert rules_of(*(launch(kind, 5, inside) for kind in ("mul", "add", "tanh"))) == []


def test_float64_is_traced_to_its_first_line():
    (fix,) = between(launch("double_add", 3, time=0.5), launch("double_add", 4))
    assert (fix.cause, lines(fix)[0]) == ("double_precision", ("model.py", 3))
    assert 0.25 < fix.share_of_time < 0.5


def test_unfused_optimisers():
    assert rules_of(launch("lerp"), launch("roots")) == ["unfused_optimiser"]
    loop = [launch(kind, None, "optimizer") for kind in ("mul", "sqrt", "add")]
    assert [each.cause for each in between(*loop * 3)] == ["many_launches"]
    assert rules_of(*loop, launch("fused_adam", None, "optimizer")) == []  # gradient clipping
    assert rules_of(launch("lerp"), launch("lerp")) == []  # a moving average of the weights


def test_a_loop_over_small_tensors():
    def tiny(kind, line):
        small = launch(kind, line, time=0.02, read=0.001, written=0.001)
        return replace(small, metrics=small.metrics | {"launch__grid_size": 4})

    (fix,) = between(*[tiny("mul", 5), tiny("add", 6)] * 32)
    assert (fix.rule, fix.share_of_time > 0.7) == ("tiny_launches", True)
    assert rules_of(*[tiny("mul", None)] * 64) == []
    assert rules_of(*[tiny("mine(int)", None)] * 64) == []


def test_channels_last_is_not_advised_for_what_it_leaves_as_it_is():
    def copy(channels, **options):
        shapes = operator("aten::conv2d", channels, (16, channels, 64, 64), (128, channels, 3, 3))
        return launch("to_nhwc", 4, shapes, **options)

    def norm(*sizes):
        name = "void cudnn::bn_fw_tr_1C11_kernel_NCHW<float, float>(T1)"
        return product(name, 6, operator("aten::batch_norm", 9, sizes))

    other = product("matmul", 5)
    assert rules_of(copy(1), other) == rules_of(copy(3), other) == []
    assert rules_of(launch("to_nhwc", read=0.25), other) == []  # it pads one channel to four
    (plain,) = between(copy(128), other, norm(16, 512, 512))
    assert "batch norms" not in plain.problem
    assert "batch norms" in between(copy(128), other, norm(16, 128, 64, 64))[0].problem

    # Measured: the copies went, but the first layer lost more than they had taken.
    stem = product("tf32_conv", 3, operator("aten::conv2d", 1, (16, 1, 64, 64), (128, 1, 3, 3)))
    (careful,) = between(stem, copy(128), other)
    assert "one input channel" in careful.fix
    assert "one input channel" not in plain.fix
    assert (careful.saved_low_ns, careful.saved_ns) == (0, pytest.approx(plain.saved_ns / 2, 0.01))


def test_layout_copies():
    def copy(kind, name):
        inner = operator("aten::copy_", 1, (64, 32))
        return launch(kind, 4, operator(name, 1, (8, 32), (64, 32)), inner)

    other = product("matmul", 5)
    assert rules_of(launch("to_nhwc"), other) == ["channel_transposes"]
    assert rules_of(copy("copy", "aten::contiguous"), other) == ["needless_contiguous"]
    assert rules_of(copy("copy", "aten::reshape"), other) == []
    assert rules_of(copy("cast", "aten::to"), other) == ["lone_copies"]
    assert rules_of(copy("cast", "aten::linear"), other) == ["weight_casts"]
    assert rules_of(copy("cast", "aten::linear"), other, seed(), backward("mul")) == []


def test_a_rule_of_the_users_own(tmp_path):
    text = """
    program_advice:
      fusion: {enabled: false}
      no_tanh:
        {cause: slow_math, takes: it.tanh, after: duration_ns / 2, title: T, problem: P, fix: F}
    """
    (fix,) = between(*chain(), rules=rules_from(tmp_path, text))
    assert (fix.rule, fix.share_of_time) == ("no_tanh", pytest.approx(1 / 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("program_advice: {fusion: {takes: it.fusable}}", "did you mean 'it.fusible'"),
        ("program_advice: {fusion: {takes: sum.read_ns}}", "'sum.read_ns' is not defined here"),
        ("program_advice: {fusion: {cause: fussion}}", "did you mean 'fusion'"),
        ("launch_values: {read_ns: traffic_ns}", "a cycle"),
        ("traits: {mine: {kernel: '('}}", "bad regular expression"),
        ("traits: {mine: {label: x}}", "needs a pattern"),
        ("operations: {fill: {title: '{size}'}}", "only {type} and {name}"),
    ],
)
def test_bad_rules_are_refused(tmp_path, text, message):
    with pytest.raises(RuleError, match=f"mine.yaml:2: .*{message}"):
        rules_from(tmp_path, text)


def test_every_cause_is_explained():
    rules = book().rules
    assert set(rules.program_causes) <= {rule.cause for rule in rules.program_advice.values()}
    for name, rule in rules.program_advice.items():
        assert any(name in heading for heading, _ in explain.explain(rule.cause, book()))


@needs_cases
def test_the_measured_fixes_of_a_training_step(tmp_path):
    with lzma.open(PYTORCH / "eager.ncu-rep.xz") as packed, (tmp_path / "r").open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    found = ncu_topdown.analyse(tmp_path / "r", source_root=PYTORCH)
    (tmp_path / "r").unlink()
    assert_presentable(found)
    by_place = {(each.cause, each.locations[0].line): each for each in found.opportunities}
    # Microseconds that padding the vocabulary and the width, and F.rms_norm, saved on an H200.
    measured = {("unaligned_shape", 57): 2940, ("unaligned_shape", 54): 590, ("fusion", 18): 260}
    for place, saved in measured.items():
        assert by_place[place].saved_ns == pytest.approx(1000 * saved, rel=0.15)
    first = found.opportunities[0]
    assert first.title == "Pad the dimension 16,001 to 16,064"
    assert "cross_entropy" in first.locations[0].text
    assert not any(kernel.code_analysed or kernel.findings for kernel in found.kernels)
