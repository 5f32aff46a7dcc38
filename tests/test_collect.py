"""`collect`, against a stand-in for ncu that says what the real one says."""

import json
import shlex
import sys

import pytest
from support import cli, needs_ncu, needs_posix, report, unpacked

from ncu_topdown.cli import defaults

pytestmark = needs_posix
RECORDS = f"shutil.copy({str(report('transpose'))!r}, sys.argv[sys.argv.index('--export') + 1])"
# The file that `--export NAME` makes. 2025.3 and 2026.1 were observed. Of 2026.3 only the suffix of
# a bare name is known, so it may keep a given one as 2026.1 does, replace it or append to it.
NAMING = {
    "2025.3": "name.removesuffix('.ncu-rep') + '.ncu-rep'",
    "2026.1": "name if '.ncu-rep' in name else name + '.ncu-rep'",
    "2026.3-replaces": "name.partition('.ncu-rep')[0] + '.ncu-repz'",
    "2026.3-appends": "name.removesuffix('.ncu-repz') + '.ncu-repz'",
}


def records(version, fixture="transpose"):
    return (
        "import pathlib, zstandard\n"
        "name = sys.argv[sys.argv.index('--export') + 1]\n"
        f"path = pathlib.Path({NAMING[version]})\n"
        f"data = pathlib.Path({str(report(fixture))!r}).read_bytes()\n"
        "path.write_bytes(data if path.suffix == '.ncu-repz' else zstandard.decompress(data))"
    )


def reports_in(folder):
    return sorted(path.name for path in folder.glob("*.ncu-rep*"))


def collect(folder, behaviour, *arguments):
    ncu = folder / "ncu"
    ncu.write_text(
        f"#!{sys.executable}\nimport json, shutil, sys\n"
        f"json.dump(sys.argv[1:], open('argv.json', 'w'))\n{behaviour}\n"
    )
    ncu.chmod(0o755)
    return cli("collect", "--ncu", ncu, *arguments, cwd=folder)


def test_options_and_arguments_pass_through_untouched(tmp_path):
    options = ["-k", "regex:a|b", "-c", "1", "--clock-control=none", "--nvtx"]
    application = ["./app", "$(touch x); 'y'", "--", "--top", "-o"]
    done = collect(
        tmp_path, f"print('hello'); {RECORDS}", *options, "--format", "json", "--", *application
    )
    assert json.loads(done.stdout)["kernels"][0]["name"] == "transpose"
    assert "hello" in done.stderr
    given = json.loads((tmp_path / "argv.json").read_text())
    assert given[-len(options + application) - 2 :] == [
        *options,
        "--export",
        "app.ncu-rep",
        *application,
    ]


@pytest.mark.parametrize(("given", "seen"), [(None, "1"), ("8", "8")])
def test_torch_compile_gets_no_workers_unless_they_are_asked_for(
    tmp_path, monkeypatch, given, seen
):
    name = "TORCHINDUCTOR_COMPILE_THREADS"
    monkeypatch.setenv(name, given) if given else monkeypatch.delenv(name, raising=False)
    says = f"import os; print('workers', os.environ['{name}']); {RECORDS}"
    assert f"workers {seen}" in collect(tmp_path, says, "--brief", "--", "./app").stderr


def test_a_second_run_keeps_the_first_and_compares(tmp_path):
    collect(tmp_path, RECORDS, "--", "python", "train.py")
    done = collect(tmp_path, RECORDS, "--baseline", "train.ncu-rep", "--", "python", "train.py")
    assert "no change beyond noise" in done.stdout
    assert (tmp_path / "train-2.topdown.html").exists()


def test_a_report_is_named_as_with_ncu_and_never_replaced_unasked(tmp_path):
    assert collect(tmp_path, RECORDS, "-o", "mine.ncu-rep", "--", "./app").returncode == 0
    assert (tmp_path / "mine.topdown.md").exists()
    assert "pass -f" in collect(tmp_path, RECORDS, "--report", "mine", "--", "./app").stderr


@pytest.mark.parametrize(
    ("version", "suffix"),
    [("2025.3", ".ncu-rep"), ("2026.3-replaces", ".ncu-repz"), ("2026.3-appends", ".ncu-repz")],
)
def test_the_readmes_two_commands_with_any_ncu(tmp_path, version, suffix):
    assert collect(tmp_path, records(version), "--", "./app").returncode == 0
    first = (tmp_path / f"app{suffix}").read_bytes()
    fixed = records(version, "transpose-padded")
    done = collect(tmp_path, fixed, "--baseline", "app.ncu-rep", "--", "./app")
    assert "x faster" in done.stdout, done.stderr
    assert reports_in(tmp_path) == [f"app-2{suffix}", f"app{suffix}"]
    assert (tmp_path / f"app{suffix}").read_bytes() == first
    assert (tmp_path / "app-2.topdown.html").exists()


@pytest.mark.parametrize(
    ("version", "kept"), [("2025.3", "mine.ncu-rep"), ("2026.1", "mine.ncu-repz")]
)
def test_a_compressed_report_is_asked_for(tmp_path, version, kept):
    done = collect(tmp_path, records(version), "-o", "mine.ncu-repz", "--", "./app")
    assert done.returncode == 0, done.stderr
    assert reports_in(tmp_path) == [kept]
    assert ("the report is mine.ncu-rep\n" in done.stderr) == (kept == "mine.ncu-rep")
    assert (tmp_path / "mine.topdown.md").exists()


@needs_ncu
@pytest.mark.parametrize("name", ["mine", "mine.ncu-rep", "mine.ncu-repz"])
def test_the_report_that_the_real_ncu_writes_is_found(tmp_path, name):
    (tmp_path / "source.ncu-rep").write_bytes(unpacked("transpose"))
    # Without a GPU, ncu can still export what it imports.
    exports = (
        "import os; name = sys.argv[sys.argv.index('--export') + 1]\n"
        "os.execvp('ncu', ['ncu', '--import', 'source.ncu-rep', '--export', name])"
    )
    done = collect(tmp_path, exports, "--report", name, "--", "./app")
    assert "bank conflicts" in done.stdout, done.stderr
    assert reports_in(tmp_path)[:-1] in (["mine.ncu-rep"], ["mine.ncu-repz"])


def test_an_earlier_report_under_the_other_suffix_is_not_taken_for_the_new_one(tmp_path):
    (tmp_path / "mine.ncu-rep").write_bytes(unpacked("transpose"))
    fixed, name = records("2026.3-replaces", "transpose-padded"), ["--report", "mine"]
    assert "bank conflicts" not in collect(tmp_path, fixed, *name, "-f", "--", "./app").stdout
    assert (tmp_path / "mine.topdown.md").exists()
    assert "no kernel was profiled" in collect(tmp_path, "", *name, "-f", "--", "./app").stderr
    (tmp_path / "mine.ncu-rep").unlink()
    assert "mine.ncu-repz: exists" in collect(tmp_path, fixed, *name, "--", "./app").stderr


@pytest.mark.parametrize(
    ("baseline", "new", "message"),
    [
        ("old/app.ncu-repz", "old/app", "could replace this baseline"),
        ("old/app.ncu-rep", "old/app", "could replace this baseline"),
        ("old/app.ncu-repz", "old/app.ncu-repz", "could replace this baseline"),
        ("old/app.ncu-repz", "linked", "could replace this baseline"),
        ("old", "linked", "could replace this baseline"),
        ("old", "old/next", "part of this baseline"),
        ("old/absent.ncu-rep", "next", "must exist"),
    ],
)
def test_a_baseline_is_safe_from_the_new_report(tmp_path, baseline, new, message):
    old = tmp_path / "old" / "app.ncu-repz"
    old.parent.mkdir()
    old.write_bytes(report("transpose").read_bytes())
    (tmp_path / "linked.ncu-repz").hardlink_to(old)
    options = ["-f", "--baseline", baseline, "--report", new]
    done = collect(tmp_path, records("2026.3-replaces"), *options, "--", "./app")
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "argv.json").exists()


def test_a_failed_run_names_the_report_that_it_left(tmp_path):
    done = collect(tmp_path, f"{records('2026.3-appends')}; sys.exit(9)", "--", "./app")
    assert done.stderr.endswith("What was profiled is in app.ncu-repz\n")
    assert (done.returncode, reports_in(tmp_path)) == (2, ["app.ncu-repz"])


def test_dry_run_needs_no_ncu_and_follows_the_rules(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "version: 1\nmetrics: {mine: {names: [sm__ctas_launched.sum]}}"
    )
    options = ["--dry-run", "--ncu", "absent", "--rules", "r.yaml", "--metrics", "extra.sum"]
    words = shlex.split(cli("collect", *options, "--", "./a b", cwd=tmp_path).stdout)
    assert (words[0], words[-1], words.count("--metrics")) == ("absent", "./a b", 1)
    metrics = set(words[words.index("--metrics") + 1].split(","))
    assert {"sm__ctas_launched.sum", "extra.sum", "gpu__time_duration.sum"} <= metrics
    assert "--set" not in words


@pytest.mark.parametrize(
    ("says", "status", "advice"),
    [
        ("==ERROR== ERR_NVGPUCTRPERM - The user does not have permission", 1, "NVreg_Restrict"),
        ("==WARNING== No kernels were profiled.", 0, "filters match"),
        ("==ERROR== The application returned an error code (3).", 3, "application failed"),
        ("==ERROR== Something new", 9, "status 9"),
    ],
)
def test_failures_say_what_to_do(tmp_path, says, status, advice):
    done = collect(tmp_path, f"print({says!r}); sys.exit({status})", "--", "./app")
    assert done.returncode == 2
    assert advice in done.stderr.splitlines()[-1]


def test_a_missing_ncu_or_application(tmp_path):
    assert (
        "Install Nsight Compute"
        in cli("collect", "--ncu", "absent", "--", "./a", cwd=tmp_path).stderr
    )
    assert "after `--`" in cli("collect", "./a", cwd=tmp_path).stderr


STACKS = ["--call-stack-type", "python"]


@pytest.mark.parametrize(
    ("given", "application", "added"),
    [
        ("", "./app", ["--nvtx"]),
        ("--nvtx", "./app python.txt", []),
        ("", "srun python3.12 -m train", ["--nvtx", *STACKS]),
        ("", "./launcher", ["--nvtx", *STACKS]),
        ("--call-stack", "python train.py", ["--nvtx"]),
        ("--replay-mode=app-range", "python marked.py", ["--nvtx"]),
        ("", "torchrun marked.py", ["--nvtx", *STACKS, "--profile-from-start", "off"]),
        ("--profile-from-start on", "python marked.py", ["--nvtx", *STACKS]),
        ("", "python unmarked.py", ["--nvtx", *STACKS]),
    ],
)
def test_ranges_stacks_and_marks_by_default(tmp_path, monkeypatch, given, application, added):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "marked.py").write_text("with ncu_topdown.profile_step(i == 2):\n    step()\n")
    (tmp_path / "unmarked.py").write_text("# with profile_step():\nstep()\n")
    (tmp_path / "launcher").write_text("#!/usr/bin/env python3\n")
    (tmp_path / "launcher").chmod(0o755)
    assert defaults.options("absent", given.split(), application.split()) == added


@pytest.mark.parametrize(("listed", "added"), [("--call-stack", []), ("--call-stack-type", STACKS)])
def test_an_older_ncu_is_not_asked_for_python_stacks(tmp_path, listed, added):
    (tmp_path / "ncu").write_text(f"#!/bin/sh\necho '  {listed} arg'\n")
    (tmp_path / "ncu").chmod(0o755)
    assert defaults.options(str(tmp_path / "ncu"), ["--nvtx"], ["python", "a.py"]) == added


def test_ncus_complaint_about_autograds_stacks_is_shown_once(tmp_path):
    says = "print('==WARNING== Could not collect CPU call stack: unknown error.\\n' * 50)"
    done = collect(tmp_path, f"{says}; sys.exit(1)", "--", "./app")
    assert done.stderr.count("Could not collect") == done.stderr.count("backward pass") == 1
