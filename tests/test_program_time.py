"""Where a program's time goes: stacks, ranges, autograd's thread, names, and the outputs."""

import json
import struct
from dataclasses import replace

import pytest
from programs import NAMES, backward, launch, operator, program, recording, seed
from support import book, report, unpacked

import ncu_topdown
from ncu_topdown import api
from ncu_topdown.api.options import Options
from ncu_topdown.launch import Frame
from ncu_topdown.program import calls, operations
from ncu_topdown.readers import actions, container, hosts

HOSTILE = "<img src=x onerror=alert(1)>|`@octocat\x1b[2J"


def step(*around):
    return [
        launch("matmul", 5, *around, "forward", "mlp", operator("aten::linear", 1, (8, 4), (2, 4))),
        launch("tanh", 6, *around, "forward", operator("aten::tanh", 3, (8, 2)), time=0.5),
        seed(*around, "backward"),
        backward("mul", 3),
        backward("add", 2),  # of a view between the two lines
        backward("matmul", 1),
    ]


def tree(parts):
    return {each.title: tree(each.children) or each.launches for each in parts}


def test_backward_launches_join_their_forward_line_and_range():
    found = program(*step("step")).program
    assert tree(found.ranges) == {
        "step": {
            "forward": {"mlp": {"model.py:5": 1}, "model.py:6": 1},
            "backward": {
                "mlp": {"model.py:5": 1},
                "model.py:6": 1,
                "backward, no line": 1,
                "no line": 1,
            },
        }
    }
    first = found.lines[0]
    assert (first.title, first.operator, first.shapes) == (
        "model.py:5",
        "aten::linear",
        "[8, 4], [2, 4]",
    )
    assert first.backward_ns == pytest.approx(first.duration_ns / 2, abs=1)
    for parts in (found.lines, found.ranges, found.kinds):
        assert sum(each.share_of_time for each in parts) == pytest.approx(1)


def test_launch_order_and_call_sites():
    found = program(*step())
    order = [found.kernels[index] for index in found.program.order]
    assert [each.operation for each in order[:3]] == [
        "bf16 matmul",
        "fp32 elementwise tanh",
        "fp32 fill",
    ]
    assert order[0] is order[-1]
    assert (order[0].operators, order[0].call_sites[0].line) == (("aten::linear",), 5)


def test_a_range_that_misses_autograds_thread():
    def warned(*launches, nvtx=None):
        return [each.message for each in program(*launches, nvtx=nvtx).warnings]

    assert "leaves out 3 launches" in warned(*step("step"), nvtx="step")[0]
    assert "no launch of autograd's thread" in warned(*step()[:3])[0]
    assert "1 launch that autograd later made" in warned(*step(), nvtx="mlp")[0]
    assert warned(*step()) == []


def test_without_stacks_the_notes_say_how_to_record_them():
    def notes(*launches):
        return [each.code for each in program(*launches).program.notes]

    assert notes(*step()) == ["gpu_time_only"]
    assert notes(launch("mul"), launch("add"))[1:] == ["no_call_stacks", "no_operator_ranges"]


def test_the_users_own_frames():
    def own(*frames):
        (call,) = calls.of_launches([replace(launch("relax(int)"), stack=frames)], book())
        return [each.line for each in call.frames]

    assert own(
        Frame("/tmp/torchinductor_ann/ab/cabc.py", 1, "call"),
        Frame(r"C:\Users\ann\venv\Lib\site-packages\torch\nn\modules\module.py", 2),
        Frame("/usr/lib/python3.12/contextlib.py", 3),
        Frame("/src/my_torch/model.py", 4),
        Frame("<frozen runpy>", 5),
    ) == [4]
    assert own(
        Frame("", 0, "cuLaunchKernel", "/usr/lib/libcuda.so.1"),
        Frame("/usr/local/cuda/include/cuda_runtime.h", 1, "cudaLaunchKernel<char>", "app"),
        Frame("/tmp/tmpxft_01-6_app.cudafe1.stub.c", 2, "__device_stub__Z5relaxi", "app"),
        Frame("/src/app.cu", 3, "relax(int)", "app"),
        Frame("/src/app.cu", 4, "main", "app"),
        Frame("../sysdeps/nptl/libc_start_call_main.h", 5, "", "/usr/lib/libc.so.6"),
    ) == [4]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        (NAMES["unaligned"], "bf16 matmul, unaligned"),
        (NAMES["sgemm"], "fp32 matmul"),
        (
            "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_128x256_32x3_tn_align4>(T)",
            "tf32 matmul",
        ),
        (
            "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_16x6_tn_align1>(T)",
            "tf32 matmul, unaligned",
        ),
        ("sm90_xmma_gemm_f64f64_f64f64_f64_tn_n_tilesize64x128x32_cublas", "fp64 matmul"),
        (
            "sm90_xmma_wgrad_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_cudnn",
            "bf16 convolution, backward",
        ),
        (NAMES["log_softmax"], "bf16 log-softmax"),
        (
            "triton_per_fused__to_copy__unsafe_view_add_mean_t_tanh_4",
            "fused to_copy, add, mean, tanh",
        ),
        (
            "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096>)",
            "NCCL all reduce",
        ),
        (
            "void at_cuda_detail::cub::detail::radix_sort::DeviceRadixSortOnesweepKernel<T>()",
            "sort",
        ),
        # The user's own, whatever they are called or take.
        ("hopper_gemm(float *)", None),
        ("softmax_like_cublas(at::GenericPackedTensorAccessor<float>)", None),
    ],
)
def test_known_names(name, title):
    found = operations.of_launch(launch(name), book())
    assert (found and found.title) == title


def field(number, value):
    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def stack(*frames):
    required = field(1, b"") + field(2, 0)
    return b"".join(field(1, required + field(3, x.encode()) + field(5, n)) for x, n in frames)


@pytest.fixture(scope="module")
def with_stacks(tmp_path_factory):
    """The bundled application, with a Python stack added to each result."""
    path = tmp_path_factory.mktemp("stacks") / "app.ncu-rep"
    path.write_bytes(data := unpacked("pipeline"))
    blocks = container.inspect(path).blocks
    pieces = [data[: blocks[0].start]]
    for index, block in enumerate(blocks):
        header, payload = data[block.start + 4 : block.payload], data[block.payload : block.end]
        if block.results:
            frames = (f"/u/ann.lee/net/{HOSTILE}.py", 10 + index % 2), ("/u/ann.lee/run.py", 3)
            result = payload[4:] + field(hosts.RESULT_PYTHON_STACK, stack(*frames))
            payload = struct.pack("<I", len(result)) + result
            header += field(container.HEADER_PAYLOAD_SIZE, len(payload))
        pieces += [struct.pack("<I", len(header)), header, payload]
    path.write_bytes(b"".join(pieces))
    return ncu_topdown.analyse(path, top=1)


def test_stacks_are_read_from_the_container(with_stacks):
    assert sorted(each.location.line for each in with_stacks.program.lines) == [10, 11]
    assert with_stacks.program.order == (1, 0, 1, 0, 1, 0, 2)
    assert hosts.stack(stack(("a.py", 1))[:-1]) == hosts.stack(field(1, field(3, 7))) == ()


@pytest.mark.parametrize("brief", [False, True])
@pytest.mark.parametrize("format", ["text", "md", "html", "json", "csv"])
def test_stacks_and_ranges_stay_private_and_stay_text(with_stacks, format, brief):
    frames = (Frame(f"/u/ann.lee/{HOSTILE}.py", 4, "f"),)
    named = [
        launch(kind, None, HOSTILE, f"x::{HOSTILE}, seq = 1") for kind in ("mul", "add", "tanh")
    ]
    advised = program(*(replace(each, stack=frames) for each in named), *step())
    for found in (with_stacks, advised, program(*named)):
        text = ncu_topdown.render(found, format, brief=brief)
        assert "ann" not in text.replace("cannot", "") and "\x1b" not in text
        assert format != "html" or "<img" not in text
    text = ncu_topdown.render(advised, format, brief=brief)
    assert format == "csv" or "torch.compile" in text


def test_a_stored_result_keeps_the_program(tmp_path):
    found = program(*(launch(kind, 7) for kind in ("mul", "add", "tanh")), launch("matmul", 8))
    ncu_topdown.write(found, tmp_path / "r.json")
    again = ncu_topdown.analyse(tmp_path / "r.json")
    assert (again.program, again.opportunities) == (found.program, found.opportunities)
    (kept,) = ncu_topdown.analyse(tmp_path / "r.json", kernel="elementwise").opportunities
    assert sorted(kept.kernels) == [0, 1, 2]
    assert ncu_topdown.analyse(tmp_path / "r.json", kernel="nvjet").opportunities == ()
    brief = json.loads(ncu_topdown.render(found, "json", brief=True))
    assert brief["opportunities"][0]["locations"][0]["line"] == 7


def test_nothing_is_said_of_a_kernel_whose_code_was_skipped(with_stacks):
    read, *skipped = with_stacks.kernels
    assert read.findings
    assert {(each.verdict.kind, each.findings, each.plan) for each in skipped} == {
        ("unknown", (), ())
    }
    assert [each.kernel for each in with_stacks.opportunities] == [0]


def test_a_librarys_kernel_has_one_verdict_with_or_without_its_code(tmp_path):
    (rules := tmp_path / "mine.yaml").write_text("version: 2\nvendors: {Mine: 'gather|relax'}")
    overview = ncu_topdown.analyse(report("pipeline"), rules=rules)
    chosen = ncu_topdown.analyse(report("pipeline"), rules=rules, kernel=".")
    assert [k.verdict.kind for k in overview.kernels] == [k.verdict.kind for k in chosen.kernels]
    assert [(k.code_analysed, k.findings) for k in overview.kernels] == [(False, ())] * 3
    assert all(k.code_analysed for k in chosen.kernels)
    assert overview.opportunities == chosen.opportunities == ()


def test_explain_shows_why_there_is_no_fusion():
    sections = dict(api.explain("fusion", report("relu_scalar"), Options(1, None, None, ())))
    assert "takes no launch" in sections["The rule fusion, between kernels"]
    assert "false: distinct.function >=" in sections["The rule kernel_chain, between kernels"]


def test_a_trimmed_result_reads_as_the_whole(tmp_path):
    (tmp_path / "whole.ncu-rep").write_bytes(unpacked("relu_scalar"))
    part = max(container.slices(container.inspect(tmp_path / "whole.ncu-rep")).items())[1]
    trimmed = container.extract(part, with_code=False, only=actions.launch_metrics(book().wanted))
    assert len(trimmed) < len(container.extract(part, with_code=False))
    whole, read = (
        actions.read_launches(tmp_path / "whole.ncu-rep", book().wanted)[-1],
        recording("relu_scalar")[-1],
    )
    assert (read.metrics, read.opcodes, read.busiest_parts) == (
        whole.metrics,
        whole.opcodes,
        whole.busiest_parts,
    )
