"""Many launches: grouping, filters, names and the ranking of fixes."""

import shutil
from dataclasses import replace

import pytest
from msgspec.structs import replace as edited
from support import analysed, book, recorded, report, result, rules_from, variant

import ncu_topdown
from ncu_topdown import InputError
from ncu_topdown.program import overview
from ncu_topdown.renderers import words


def test_launches_are_grouped_and_ranked():
    kernels = result("pipeline").kernels
    assert [(k.label, k.launches) for k in kernels] == [
        ("relax", 3),
        ("gather<8>", 3),
        ("gather<1>", 1),
    ]
    relax, gather, _ = kernels
    assert relax.min_duration_ns <= relax.duration_ns < relax.max_duration_ns
    assert (
        relax.total_duration_ns == relax.min_duration_ns + relax.duration_ns + relax.max_duration_ns
    )
    assert sum(kernel.share_of_time for kernel in kernels) == pytest.approx(1)
    assert [w.code for w in relax.warnings] == ["uneven_launches"]
    assert not gather.warnings


def test_fixes_are_ranked_by_the_time_that_they_save():
    found = result("pipeline")
    saved = [item.saved_ns for item in found.opportunities]
    assert saved == sorted(saved, reverse=True)
    kernel = found.kernels[found.opportunities[0].kernel]
    assert saved[0] == round(kernel.total_duration_ns * (1 - 1 / kernel.best.speedup.estimate))


def test_a_folder_is_one_application(tmp_path):
    for rank in range(2):
        shutil.copy(report("pipeline"), tmp_path / f"rank{rank}.ncu-repz")
    (tmp_path / "notes.txt").write_text("not a report")
    found = ncu_topdown.analyse([tmp_path, tmp_path / "rank0.ncu-repz"], top=1)
    assert [kernel.launches for kernel in found.kernels] == [6, 6, 2]
    assert [kernel.code_analysed for kernel in found.kernels] == [True, False, False]


def test_filters():
    def labels(**options):
        return [k.label for k in ncu_topdown.analyse(report("pipeline"), top=1, **options).kernels]

    assert labels(kernel="gather<1>") == ["gather"]
    assert labels(nvtx="load") == ["gather"]
    with pytest.raises(InputError, match=r"kernels are:\s+gather<1>\s+gather<8>\s+relax"):
        labels(kernel="scatter")
    with pytest.raises(InputError, match=r"ranges are:\s+load\s+solve"):
        labels(nvtx="store")
    with pytest.raises(InputError, match="not a regular expression"):
        labels(kernel="(")


def test_vendor_kernels_are_labelled():
    launch, _ = recorded("transpose")
    assert analysed(launch).vendor is None
    assert analysed(replace(launch, demangled_name="ampere_sgemm_128x64_nn")).vendor == "cuBLAS"


@pytest.mark.parametrize(
    ("name", "vendor"),
    [
        ("void cub::DeviceRadixSortOnesweepKernel<cub::Policy800, int>(int *)", "CUB"),
        ("void cub::CUB_200301_890_NS::DeviceScanKernel<Policy, float *>(T2)", "CUB"),
        ("void cub::DeviceScanKernel<Policy, thrust::transform_iterator<Mine>>(T2)", None),
        ("void cub::detail::for_each::static_kernel<Policy, Mine>(T2)", None),
        ("void gen_sequenced<curandStateXORWOW, float, rng_config<State, 101>>(T1 *)", "cuRAND"),
        ("void gen_paths<float>(curandStateXORWOW *)", None),
        ("void wgrad_alg0_engine<float, (int)128, (int)5>(int, const T1 *)", "cuDNN"),
        ("void precomputed_convolve_sgemm<float, (int)512>(int)", "cuDNN"),
        ("void RNN_blockPersist_fp_GRU<float, float, float, (int)64>(const T1 *)", "cuDNN"),
        ("void sgemm_largek_lds64<(bool)1, (bool)0>(float *)", "cuBLAS"),
        ("void regular_fft<(unsigned int)180, EPT<(unsigned int)4>, float>(T1)", "cuFFT"),
        ("void <unnamed>::indexing_backward_kernel<float, (int)4>(const long *)", "PyTorch"),
        ("void conv_wgrad<float>(const T1 *)", None),
        ("void radix2_fft<(int)256>(float2 *)", None),
        ("lstm_cell(float *)", None),
    ],
)
def test_a_template_library_is_a_vendor_unless_it_runs_the_users_code(name, vendor):
    assert book().vendor_of(name) == vendor


def test_fixes_in_a_vendors_kernels_are_no_opportunities():
    kernel = result("transpose").kernels[0]
    heavy = edited(kernel, vendor="cuBLAS", total_duration_ns=100 * kernel.total_duration_ns)
    assert [item.kernel for item in overview.opportunities([heavy, kernel])] == [1]


def test_a_small_fix_does_not_hide_a_heavy_kernel_with_room():
    fixable = result("transpose").kernels[0]
    assert fixable.best and not result("transpose-default-set").kernels[0].best

    def summary(weight):
        time = weight * fixable.total_duration_ns
        thin = edited(result("transpose-default-set").kernels[0], label="thin")
        kernels = [
            edited(thin, total_duration_ns=round(time), share_of_time=weight / (weight + 1)),
            edited(fixable, share_of_time=1 / (weight + 1)),
        ]
        return overview.summary(kernels, overview.opportunities(kernels))

    assert "thin has no fix, but more room" in summary(20)
    assert "more room" not in summary(0.1)


def test_the_headline_is_no_all_clear_where_the_report_cannot_give_one():
    def summary(*kernels):
        shared = [edited(each, label="k", share_of_time=1 / len(kernels)) for each in kernels]
        return overview.summary(shared, overview.opportunities(shared))

    thin, debug = result("transpose-default-set").kernels[0], analysed(*recorded("debug_stencil"))
    assert "lacks metrics that most rules need" in summary(thin, thin)
    assert summary(thin).endswith(f"Unconfirmed: {thin.suspects[0].title}.")
    assert "A debug build (-G) made 2 kernels" in summary(debug, debug)


def test_the_command_that_collects_the_rest_names_the_heaviest_kernel():
    found = ncu_topdown.Result(
        kernels=tuple(analysed(variant(name=name)) for name in ("heavy", "light"))
    )
    commands = [x for x in ncu_topdown.render(found, "text").splitlines() if "Collect the" in x]
    assert commands and all("heavy" in each for each in commands)


def test_a_teams_unit_says_what_kind_of_limit_it_is(tmp_path):
    def verdict(rules=None):
        return words.verdict(analysed(*recorded("transpose"), rules))

    assert verdict() == "Memory-bound"
    assert verdict(rules_from(tmp_path, "units: {l1: {kind: compute}}")) == "Compute-bound"


def test_two_steps_that_pay_only_together_are_an_opportunity():
    kernel = analysed(*recorded("sgemm"))
    first, second = kernel.plan[:2]
    idle = edited(first, speedup=edited(first.speedup, estimate=1.0, low=1.0, high=1.0))
    tied = edited(kernel, label="tied", findings=(), plan=(idle, second))
    (item,) = overview.opportunities([tied])
    assert item.title.startswith("Coalesce the global loads, then keep reused data")
    assert item.share_of_time == pytest.approx(1 - 1 / second.speedup.estimate)
    assert item.title in overview.summary([tied], [item])
    text = ncu_topdown.render(ncu_topdown.Result(kernels=(tied,)), "text")
    assert "loads: little alone, but the next step needs it" in text
