"""Comparison with a baseline, and the regression gate."""

import dataclasses
import json
import shutil
from itertools import pairwise

import pytest
from msgspec.structs import replace
from support import analysed, cli, launches, recorded, report, result

import ncu_topdown
from ncu_topdown import InputError, Result, compare
from ncu_topdown.comparison import reasons
from ncu_topdown.result import Notice, Speedup
from ncu_topdown.text import formats


def edited(recording, **changes):
    found = result(recording)
    return replace(found, kernels=(replace(found.kernels[0], **changes), *found.kernels[1:]))


def renamed(found, *new_names):
    pairs = zip(found.kernels, new_names, strict=False)
    return replace(
        found, kernels=tuple(replace(k, name=n, demangled_name=n, label=n) for k, n in pairs)
    )


def test_the_fix_is_told_in_one_sentence_and_the_time_sums():
    old, new = result("transpose"), result("transpose-padded")
    comparison = compare(new, old).comparison
    (change,) = comparison.changes
    assert (
        comparison.summary
        == "transpose: 2.28x faster; bank conflicts gone, DRAM bandwidth now limits. "
        "It takes 143 µs, from 328 µs."
    )
    assert [finding.cause for finding in change.fixed] == ["shared_bank_conflicts"]
    assert sum(row.old_ns for row in change.time) == pytest.approx(old.kernels[0].duration_ns)
    assert sum(row.new_ns for row in change.time) == pytest.approx(new.kernels[0].duration_ns)
    assert not change.warnings


@pytest.mark.parametrize(
    ("name", "before", "after", "is_made"),
    [("pointwise_conv", 3, 4, False), ("conv_2d", 3, 4, False), ("schur_update", 2, 3, True)],
)
def test_a_redesign_is_fixed_only_if_it_was_made(name, before, after, is_made):
    old, new = (analysed(*recorded(name, position)) for position in (before, after))
    assert any(each.cause == "tensor_cores" for each in old.findings)
    assert ("tensor_cores" in [each.cause for each in reasons.flaws(new, old).gone]) == is_made


def test_a_redesign_that_the_best_has_not_made_explains_nothing():
    slow, best = (analysed(*recorded("pointwise_conv", position)) for position in (2, 4))
    assert "likely cause" not in reasons.why_slower(slow, best)


def test_a_thinner_report_fixes_nothing_and_still_sums():
    new = result("transpose-default-set")
    (change,) = compare(new, result("transpose")).comparison.changes
    assert (change.outcome, change.fixed) == ("unchanged", ())
    assert sum(row.new_ns for row in change.time) == pytest.approx(new.kernels[0].duration_ns)


def test_matching():
    def matched(new, old, **options):
        comparison = compare(new, old, **options).comparison
        return (
            [change.matched_by for change in comparison.changes],
            comparison.added,
            comparison.removed,
        )

    old = result("pipeline")
    assert matched(old, old) == (["name"] * 3, (), ())
    assert matched(edited("pipeline", demangled_name="relax<2>()"), old)[0] == [
        "function",
        "name",
        "name",
    ]
    assert matched(edited("pipeline", name="x", demangled_name="x"), old)[0][0] == "renamed"
    old, new = renamed(old, "a", "b", "c"), renamed(old, "x", "y", "z")
    assert matched(new, old, pairs={"a": "y"}) == (["user"], ("x", "z"), ("b", "c"))
    with pytest.raises(InputError, match="no unpaired kernel 'q'"):
        matched(new, old, pairs={"q": "y"})


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"gpu": "NVIDIA A100"}, "different_gpu"),
        ({"clock_hz": 1.2e9}, "different_clock"),
        ({"clock_control": "base"}, "different_clock_control"),
        ({"cache_control": "none"}, "different_cache_control"),
        ({"written_bytes": 1e6}, "different_size"),
    ],
)
def test_unlike_setups_are_flagged(change, code):
    old = result("transpose")
    new = edited("transpose", setup=replace(old.kernels[0].setup, **change))
    assert [w.code for w in compare(new, old).comparison.changes[0].warnings] == [code]


def test_a_debug_build_is_flagged():
    debug, release = (
        replace(result("debug_stencil"), kernels=(k,)) for k in result("debug_stencil").kernels
    )
    assert "debug_build" in [w.code for w in compare(release, debug).comparison.changes[0].warnings]


@pytest.mark.parametrize(
    ("duration", "spread", "passed"),
    [
        (1050, None, True),
        (1060, None, False),
        (1060, 5, False),
        (1060, 60, True),
        (1500, 900, False),
    ],
)
def test_the_gate_tells_a_change_from_noise(duration, spread, passed):
    repeats = {"launches": 4 if spread else 1, "duration_stdev_ns": spread}
    new, old = (edited("transpose", duration_ns=ns, **repeats) for ns in (duration, 1000))
    assert compare(new, old, fail_on_regression=5).comparison.gate.passed == passed


def test_a_gate_that_compares_nothing_fails():
    apart = renamed(result("pipeline"), "a", "b"), renamed(result("pipeline"), "x", "y")
    untimed = edited("transpose", duration_ns=None), result("transpose")
    for pair in (apart, untimed):
        compared = compare(*pair, fail_on_regression=50)
        assert not compared.comparison.gate.passed
        for format in ("text", "md", "html"):
            assert "no kernel could be compared" in ncu_topdown.render(compared, format)


def test_a_failed_gate_exits_1_and_still_writes(tmp_path):
    ncu_topdown.write(result("transpose-padded"), tmp_path / "old.json")
    outputs = [word for suffix in ("html", "md", "json", "csv") for word in ("-o", f"r.{suffix}")]
    done = cli(
        report("transpose"),
        "--baseline",
        "old.json",
        "--fail-on-regression",
        5,
        *outputs,
        cwd=tmp_path,
    )
    assert done.returncode == 1
    for text in (done.stdout, (tmp_path / "r.md").read_text(), (tmp_path / "r.html").read_text()):
        assert "2.28x slower; new: bank conflicts" in text
    assert '"slower"' in (tmp_path / "r.csv").read_text()
    assert json.loads((tmp_path / "r.json").read_text())["comparison"]["gate"]["passed"] is False


def test_the_most_alike_of_several_variants_is_the_match():
    def variants(*arguments):
        kernel = result("transpose").kernels[0]
        kernels = (replace(kernel, demangled_name=f"transpose<{each}>()") for each in arguments)
        return replace(result("transpose"), kernels=tuple(kernels))

    new, old = (
        variants("float, 64", "__nv_bfloat16, 64"),
        variants("__nv_bfloat16, 32", "float, 32"),
    )
    changes = compare(new, old).comparison.changes
    assert [c.baseline.demangled_name for c in changes] == [
        k.demangled_name for k in old.kernels[::-1]
    ]


@pytest.mark.parametrize(
    ("spread", "duration", "outcome"),
    [
        (None, 1019, "unchanged"),
        (None, 1021, "slower"),
        (20, 1040, "unchanged"),
        (20, 1045, "slower"),
    ],
)
def test_noise_is_2_percent_or_three_standard_errors(spread, duration, outcome):
    repeats = {"launches": 4 if spread else 1, "duration_stdev_ns": spread}
    new, old = (edited("transpose", duration_ns=ns, **repeats) for ns in (duration, 1000))
    (change,) = compare(new, old).comparison.changes
    assert change.outcome == outcome
    assert change.noise == (spread and pytest.approx(3 * (2 * 0.01**2) ** 0.5, rel=0.03))


def versions(recording, *positions):
    return [Result(kernels=(analysed(*recorded(recording, at)),)) for at in positions]


def test_a_flaw_that_became_minor_is_not_gone():
    old, new = versions("transpose", 0, 0)
    (kernel,), flaw = new.kernels, old.kernels[0].best
    minor = replace(flaw, speedup=Speedup(estimate=1.01, low=1, high=1.02))
    kernel = replace(kernel, findings=(), plan=(), minor_findings=(minor,), duration_ns=150_000)
    new = replace(new, kernels=(kernel,))
    (change,) = compare(new, old).comparison.changes
    assert (change.fixed, change.lessened) == ((), (flaw,))
    assert "bank conflicts now minor" in change.summary
    (back,) = compare(old, new).comparison.changes
    assert (back.new, "no longer minor: bank conflicts" in back.summary) == ((), True)


@pytest.mark.parametrize("ladder", ["sgemm", "matvec_int4"])
def test_on_a_ladder_what_is_gone_has_left_no_trace(ladder):
    rungs = versions(ladder, *range(len(launches(ladder))))
    changes = [compare(new, old).comparison.changes[0] for old, new in pairwise(rungs)]
    assert any(change.fixed for change in changes)
    for change, rung in zip(changes, rungs[1:], strict=True):
        (new,) = rung.kernels
        left = [*new.findings, *new.minor_findings, *new.plan]
        left += [other for each in new.findings for other in each.alternative_fixes]
        assert not {each.cause for each in change.fixed} & {each.cause for each in left}
        assert "different_size" not in [warning.code for warning in change.warnings]


@pytest.mark.parametrize("stored", [False, True])
def test_a_fixed_kernel_that_drops_out_of_the_top_keeps_its_cause(tmp_path, stored):
    for folder, name in (("old", "transpose"), ("new", "transpose-padded")):
        (tmp_path / folder).mkdir()
        for each in (name, "pipeline"):
            shutil.copy(report(each), tmp_path / folder)
    options = {"top": 1, "kernel": "transpose|gather<8>"}
    old, new = tmp_path / "old", tmp_path / "new"
    assert ncu_topdown.analyse(new, **options).kernels[1].name == "transpose"
    if stored:
        ncu_topdown.write(ncu_topdown.analyse(old, **options), old := tmp_path / "old.json")
    changes = ncu_topdown.analyse(new, baseline=old, **options).comparison.changes
    assert [finding.cause for finding in changes[1].fixed] == ["shared_bank_conflicts"]


@pytest.mark.parametrize("name", ["transpose", "row_sum", "column_max", "spmv_scalar", "pipeline"])
def test_a_report_is_like_its_own_totals(name):
    for launch, code in launches(name):
        sides = (analysed(launch, code), analysed(dataclasses.replace(launch, opcodes={})))
        (change,) = compare(*(Result(kernels=(each,)) for each in sides)).comparison.changes
        assert (change.outcome, change.warnings, change.resources) == ("unchanged", (), ())


def test_resources_that_changed_are_shown():
    old, new = versions("nbody_global", 0, 1)
    compared = compare(new, old)
    (change,) = compared.comparison.changes
    assert {each.id: (each.old, each.new) for each in change.resources} == {
        "registers": (32, 42),
        "shared_bytes": (0, 4096),
        "resident_blocks": (8, 5),
    }
    assert "blocks per SM" in change.summary
    for format in ("text", "md", "html"):
        assert "per thread 32 → 42" in " ".join(ncu_topdown.render(compared, format).split())


def test_comparing_again_forgets_the_earlier_baseline():
    cut = replace(result("transpose"), warnings=(Notice(code="truncated", message="Cut."),))
    once = compare(result("transpose"), cut, fail_on_regression=5)
    again = compare(once, result("transpose"), fail_on_regression=5)
    assert [each.comparison.gate.passed for each in (once, again)] == [False, True]


def test_a_label_with_the_shape_names_a_kernel():
    found = result("transpose")
    grid, block = map(formats.shape, (found.kernels[0].setup.grid, found.kernels[0].setup.block))
    pairs = {f"transpose [{grid}, {block}]": "transpose"}
    assert compare(found, found, pairs=pairs).comparison.changes[0].matched_by == "user"


def test_findings_of_an_older_release_are_not_fixed_without_a_change():
    old = edited("transpose", id="", findings=result("modulo_hash").kernels[0].findings)
    (change,) = compare(result("transpose"), old).comparison.changes
    assert (change.fixed, change.new) == ((), ())
