"""`explain --report`, and `-v`."""

import re

import pytest
from support import STORED, analysed, book, cli, default_set, recorded, report

from ncu_topdown.analysis import explain
from ncu_topdown.analysis.kernel import reason
from ncu_topdown.analysis.trace import trace
from ncu_topdown.rulebook.wordings import without_values


def traced(name, launch, code=None):
    sections = trace(explain.resolve(name, book()), reason(launch, code, book()))
    return " ".join(" ".join(part for section in sections for part in section).split())


def test_each_condition_shows_with_its_values():
    text = traced("occupancy", *recorded("transpose"))
    assert "It does not hold. It needs all of:" in text
    assert (
        "false possible_occupancy <= low_occupancy possible_occupancy = 1 low_occupancy = 0.55"
        in text
    )
    assert "true now.waves > 1" in text


def test_an_unknown_condition_names_the_metric_that_it_lacks():
    thin = default_set(recorded("transpose")[0])
    text = traced("shared_bank_conflicts", thin)
    assert "It cannot be decided. unknown now.excess_wavefronts" in text
    assert "for want of memory_l1_wavefronts_shared" in text
    assert "for want of smsp__average_warps_issue_stalled_*" in traced("memory_fence", thin)
    assert "for want of the code" in traced("slow_math", recorded("transpose")[0])


def test_it_says_what_became_of_a_rule_that_holds():
    launch, code = recorded("gemm_naive")
    step = analysed(launch, code).plan[1]
    assert "It holds after step 1 of the plan." in traced("reuse_in_registers", launch, code)
    assert f"step 2 of the plan, and gains {step.finding.speedup.estimate:.1f}x" in traced(
        "data_reuse", launch, code
    )
    assert "not worth a fix" in traced("shared_bank_conflicts", *recorded("hidden_conflicts"))
    assert "alternative to occupancy" in traced("dependency_chain", *recorded("oversized_compute"))
    thin = default_set(recorded("double_polynomial")[0])
    assert "Its gain is unknown, for want of" in traced("double_precision", thin)


def test_the_headroom_the_verdict_a_check_and_a_node():
    launch, code = recorded("transpose")
    assert re.search(r"dram: 1\d\d µs, moving its data", traced("headroom", launch, code))
    assert "false launch.is_kernel" in traced("headroom", *recorded("pipeline-range"))
    assert "false headroom.estimate < done_headroom" in traced("done", launch, code)
    assert "here that is throughput" in traced("done", launch, code)
    assert "false duration_ns < short_kernel_ns" in traced("short_kernel", launch, code)
    assert "Its share is 41%" in traced("MIO throttle", launch, code)


def test_every_name_can_be_explained_with_and_without_a_report():
    launch, code = recorded("transpose")
    analyses = [reason(launch, code, book()), reason(default_set(launch), None, book())]
    for kind, names in explain.names(book()).items():
        for name in names:
            assert all(heading and body for heading, body in explain.explain(name, book()))
            if kind in ("Causes", "Rules", "Verdicts", "Checks"):
                assert all(list(trace(name, analysis)) for analysis in analyses)


def test_the_command(tmp_path):
    done = cli("explain", "uncoalesced_global", "--report", report("pipeline"), cwd=tmp_path)
    assert done.stdout.startswith("relax\n  The heaviest of 3 kernels")
    options = ["--report", report("pipeline"), "--kernel", "gather<8>"]
    assert "It holds." in cli("explain", "uncoalesced_global", *options, cwd=tmp_path).stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--report", report("transpose")], "needs a NAME"),
        (["barrier", "--kernel", "x"], "need --report"),
        (["barrier", "--report", STORED / "result-v1.json"], "holds no metrics"),
        (["barrier", "--report", "absent"], "no such file"),
        (["barier", "--report", report("transpose")], "did you mean 'barrier'"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    done = cli("explain", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_verbose_logs_what_was_read_and_how_long_it_took(tmp_path):
    quiet, loud = (
        cli(report("pipeline"), "--format", "json", *v, cwd=tmp_path) for v in ([], ["-v"])
    )
    assert (quiet.stderr, loud.stdout) == ("", quiet.stdout)
    assert re.search(r"pipeline.ncu-repz: report of 136 kB, 7 launches", loud.stderr)
    assert re.search(r"Read the code of 3 of 3 kernels in \d+\.\d\d s", loud.stderr)


@pytest.mark.parametrize(
    ("prose", "shown"),
    [
        ("Use {n:count} warps{', and more' if a else ''}.", "Use N warps."),
        ("{'Pad it.' if a else 'Swap it.'} Then check.", "Pad it. Or: Swap it. Then check."),
        ("{'Pad' if a else 'Swap'} the tile. Check.", "Pad the tile. Or: Swap the tile. Check."),
        ("{first(words, 'Pad it.')}{' Check.' if a else ''}", "Pad it. Check."),
        ("{'' if a else \"Don't pad.\"}", "Don't pad."),
        ("Pad it. {'Or swap.' if a else 'Or turn.'}", "Pad it. Or swap. Or turn."),
    ],
)
def test_a_text_without_a_kernel_is_whole_sentences(prose, shown):
    assert without_values(prose) == shown


def test_every_fix_reads_without_a_kernel():
    rules = book().rules
    for name in [*rules.advice, *rules.program_advice]:
        for heading, body in explain.explain(name, book()):
            if heading in ("What helps", "Trade-off"):
                assert body.endswith(".") and body[0].isalnum(), (name, body)
                assert not re.search(r"\bNN|[a-z]\.[A-Z][a-z]+ [a-z]|Or: Or", body), (name, body)
