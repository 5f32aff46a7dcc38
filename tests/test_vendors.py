"""Whose kernel a launch runs, where its name does not say."""

from dataclasses import replace

import pytest
from programs import launch, operator, program, recording, rules_of
from support import book, report, rules_from

import ncu_topdown
from ncu_topdown import RuleError
from ncu_topdown.analysis import vendors
from ncu_topdown.launch import Frame

PLAIN = "void transpose<float>(int, const T1 *, T1 *)"  # one of cuSOLVER's
SOLVE = operator("aten::linalg_solve", 1, (512, 512), (512, 8))
LINEAR = operator("aten::linear", 1, (512, 512), (512, 512))


def called_from(kernel, *binaries):
    return replace(kernel, stack=tuple(Frame("", 0, module=each) for each in binaries))


@pytest.mark.parametrize(
    ("kernel", "ranges", "vendor"),
    [
        (PLAIN, (), None),
        (PLAIN, ("step", SOLVE), "PyTorch"),
        (PLAIN, (SOLVE, "a range of all threads"), "PyTorch"),
        ("_ZN7cutlass6KernelINS_4gemm", (LINEAR,), "PyTorch"),
        ("ampere_sgemm_128x64_nn", (SOLVE,), "cuBLAS"),
        (PLAIN, ("aten::mine",), None),  # a range of the user's
        (PLAIN, (LINEAR, operator("mine::linear", 2)), None),
        (PLAIN, (operator("MyFunction", 2),), None),
        ("linear_kernel", (LINEAR,), None),  # Triton, in place of PyTorch's own
    ],
)
def test_what_one_of_pytorchs_operators_launches_is_pytorchs(kernel, ranges, vendor):
    assert vendors.of_launch(launch(kernel, None, *ranges), book()) == vendor


def test_a_tensor_subclass_launches_the_users_kernels():
    assert vendors.of_launch(launch(PLAIN, 7, LINEAR), book()) == "PyTorch"
    own = launch(PLAIN, 7, LINEAR, function="__torch_dispatch__")
    assert vendors.of_launch(own, book()) is None


@pytest.mark.parametrize(
    ("binary", "vendor"),
    [
        ("/usr/local/cuda/lib64/libcusolver.so.12", "cuSOLVER"),
        (r"C:\CUDA\bin\cusparse64_12.dll", "cuSPARSE"),
        ("/opt/cusolver/my_solver", None),
        ("/opt/cudnn_tests/app", None),
    ],
)
def test_so_is_what_a_librarys_binary_launches(binary, vendor):
    kernel = called_from(launch(PLAIN), "/usr/lib/libcuda.so.1", binary, "/opt/app")
    assert vendors.of_launch(kernel, book()) == vendor


def test_such_a_kernel_gets_no_advice_on_its_code():
    def analysed(*ranges):
        faulty = launch(PLAIN, 7, *ranges, base=recording("transpose")[0])
        return program(faulty, launch("add", 8, time=0.1))

    assert [each.scope for each in analysed().opportunities] == ["kernel"]
    found = analysed(SOLVE)
    assert not found.opportunities
    assert found.program.kinds[0].title == "Factorisations and solvers"


def test_a_solvers_products_are_not_its_callers_to_change():
    def product(*ranges):
        return launch("sgemm", 7, *ranges, base=recording("sgemm")[-1])

    assert rules_of(product(LINEAR)) == ["fp32_products"]
    assert not rules_of(product(SOLVE))
    assert not rules_of(called_from(product(), "libcublas.so.13", "libcusolver.so.12"))


def test_a_maintainers_pattern_replaces_the_whole_entry(tmp_path):
    mine = rules_from(tmp_path, "vendors: {PyTorch: '^$'}")
    assert vendors.of_launch(launch(PLAIN, None, SOLVE), mine) is None


@pytest.mark.parametrize("entry", ["'('", "{kernel: '('}", "{binary: '('}"])
def test_a_bad_pattern_is_refused_in_either_form(tmp_path, entry):
    with pytest.raises(RuleError, match=r"vendors\.Mine"):
        rules_from(tmp_path, f"vendors: {{Mine: {entry}}}")


def test_a_librarys_kernel_gets_no_advice_when_it_is_alone_either(tmp_path):
    def alone(text):
        (rules := tmp_path / "mine.yaml").write_text(f"version: 2\nvendors: {{Mine: .}}\n{text}")
        return ncu_topdown.analyse(report("transpose"), rules=rules).kernels[0]

    built_here = alone("")
    closed = alone("operations: {generated: {kernel: ., title: copy, groups: [compiled]}}")
    assert built_here.findings
    assert (closed.findings, closed.plan, closed.gap) == ((), (), None)
    assert (closed.code_analysed, closed.verdict) == (True, built_here.verdict)


@pytest.mark.parametrize(
    ("kinds", "is_told"),
    [(["random"], True), (["fill", "random"], True), (["random", "mul"], False)],
)
def test_a_report_of_nothing_but_the_inputs_says_so(kinds, is_told):
    found = program(*map(launch, kinds))
    assert ("only_set_up" in [each.code for each in found.warnings]) == is_told
