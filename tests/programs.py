"""Programs built in memory, from recorded launches under libraries' names, ranges and stacks."""

from dataclasses import replace
from functools import cache

from support import analysed, book, report

from ncu_topdown.analysis import vendors
from ncu_topdown.launch import Frame
from ncu_topdown.program import application, selection, unread
from ncu_topdown.readers.session import Session
from ncu_topdown.readers.sources import locate_frames

MAIN, AUTOGRAD = 1, 2
TORCH = "/opt/venv/lib/python3.12/site-packages/torch"
ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<(int)4, at::native::{}>(int, T2, T3)"
NAMES = {
    "mul": ELEMENTWISE.format("BinaryFunctor<float, float, float, at::native::MulFunctor<float>>"),
    "add": ELEMENTWISE.format("CUDAFunctor_add<float>"),
    "double_add": ELEMENTWISE.format("CUDAFunctor_add<double>"),
    "tanh": ELEMENTWISE.format("tanh_kernel_cuda(at::TensorIteratorBase &)::[lambda(float)]"),
    "sqrt": ELEMENTWISE.format("sqrt_kernel_cuda(at::TensorIteratorBase &)::[lambda(float)]"),
    "abs": ELEMENTWISE.format("AbsFunctor<float>"),
    "fill": ELEMENTWISE.format("FillFunctor<float>"),
    "cast": ELEMENTWISE.format("bfloat16_copy_kernel_cuda(at::TensorIteratorBase &)"),
    "copy": "void at::native::elementwise_kernel<(int)128, (int)4, void at::native::"
    "gpu_kernel_impl_nocast<at::native::direct_copy_kernel_cuda(at::TensorIteratorBase &)>>(int)",
    "random": "void at::native::distribution_elementwise_grid_stride_kernel<float, (int)4>(long)",
    "softmax": "void <unnamed>::softmax_warp_forward<c10::BFloat16, c10::BFloat16, float, (int)10, "
    "(bool)0, (bool)0>(T2 *)",
    "log_softmax": "void <unnamed>::softmax_warp_forward<c10::BFloat16, c10::BFloat16, float, "
    "(int)10, (bool)1, (bool)0>(T2 *)",
    "matmul": "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_TNT",
    "unaligned": "void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_bf16_"
    "256x128_64x3_tn_align2>(T1)",
    "sgemm": "void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_tn_align1>(T1::Params)",
    "fp32_conv": "sm80_xmma_fprop_implicit_gemm_indexed_f32f32_f32f32_f32_nchwkcrs_cudnn",
    "tf32_conv": "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_cudnn",
    "fp32_attention": "fmha_cutlassF_f32_aligned_64x64_rf_sm80(Params)",
    "to_nhwc": "void cudnn::engines_precompiled::nchwToNhwcKernel<__half, __half, float>(T1)",
    "lerp": "void at::native::multi_tensor_apply_kernel<T, at::native::LerpFunctor<float>>(T1)",
    "roots": "void at::native::multi_tensor_apply_kernel<T, at::native::Sqrt<float>>(T1)",
    "fused_adam": "void at::native::multi_tensor_apply_kernel<T, FusedAdamMathFunctor<float>>(T1)",
}
_READ, _WRITTEN = "dram__bytes_read.sum", "lts__t_sectors_srcunit_tex_op_write.sum"


@cache
def recording(name):
    """Its launches, without their code."""
    with Session([report(name)], 1, None) as session:
        return session.launches(book().wanted, None)


def stream():
    """It reads and writes 268 MB each, at the limit of DRAM."""
    return recording("relu_scalar")[1]


def launch(kind, line=None, *nvtx, base=None, function="forward", thread=MAIN, **metrics):
    """`metrics` are factors on the base's time, reads and writes."""
    base = base or stream()
    scaled = {"gpu__time_duration.sum": "time", _READ: "read", _WRITTEN: "written"}
    values = dict(base.metrics) | {
        k: base.metrics[k] * metrics.get(v, 1) for k, v in scaled.items()
    }
    stack = (
        Frame(f"{TORCH}/nn/modules/module.py", 1790, "_call_impl"),
        Frame("/home/ann/net/model.py", line, function),
        Frame("/home/ann/net/train.py", 9, "<module>"),
    )
    name = NAMES.get(kind, kind)
    return replace(
        base,
        name=name.removeprefix("void ").partition("<")[0].partition("(")[0] or "softmax",
        demangled_name=name,
        metrics=values,
        stack=stack if line else (),
        nvtx=nvtx,
        thread=thread,
    )


def seed(*nvtx):
    """What `backward()` launches on the caller's thread."""
    return replace(launch("fill", None, *nvtx, time=0.01, read=0, written=0), grid=(1, 1, 1))


def operator(name, sequence, *sizes):
    return f"{name}, seq = {sequence}, op_id = {sequence}, sizes = {list(map(list, sizes))}"


def backward(kind, sequence=None, *sizes, **options):
    node = f"autograd::engine::evaluate_function: MmBackward0, op_id = {sequence}"
    inner = f"aten::mm, op_id = 1, sizes = {list(map(list, sizes))}"
    nvtx = (node, operator("MmBackward0", sequence), inner) if sequence else ()
    return launch(kind, None, *nvtx, thread=AUTOGRAD, **options)


_ANALYSED = {}


def program(*launches, nvtx=None, kernel=None, rules=None):
    """As the pipeline would give it from the launches' totals."""
    rules, launches = rules or book(), [replace(each) for each in launches]
    chosen, others = selection.of_launches(launches, rules, kernel, nvtx)
    groups = [*chosen, *others]
    kernels = []
    for each in (group.representative for group in groups):
        key = each.demangled_name, vendors.of_launch(each, book()), tuple(each.metrics.values())
        found = _ANALYSED[key] = _ANALYSED.get(key) or analysed(each)
        kernels.append(unread.of_library(found, None) if found.vendor else found)
    return application.analyse(
        launches,
        groups,
        kernels,
        rules,
        nvtx,
        lambda frames: locate_frames(frames, None, None, True),
        len(chosen),
    )


def between(*launches, **options):
    return [each for each in program(*launches, **options).opportunities if each.scope == "program"]


def rules_of(*launches):
    return [each.rule for each in between(*launches)]


def lines(item):
    return [(each.file, each.line) for each in item.locations]
