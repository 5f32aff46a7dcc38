"""Run Nsight Compute with just the metrics that the rules need."""

import os
import re
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path

from ncu_topdown import marking
from ncu_topdown.errors import CollectError
from ncu_topdown.rulebook.book import Rulebook

# The sections bring the launch's figures, and the per-instruction counters and PC samples. Their
# files know which of those each GPU and each version of ncu has.
SECTIONS = ("LaunchStats", "Occupancy", "SourceCounters")
_FROM_SECTIONS = re.compile(
    r"(c2clink|device|launch|memory|profiler)_|smsp__pcsamp|sm__maximum_warps"
)
# Older versions of ncu follow a launcher's child processes only when told to.
_DEFAULTS = {"--import-source": "yes", "--apply-rules": "no", "--target-processes": "all"}
# ncu attaches to the workers of torch.compile too, and a run with them did not finish.
_ENVIRONMENT = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
_METRIC_NAME = re.compile(r"\w[\w.]*")
_OWN_OPTIONS = ("--export", "--import", "-i")
# ncu before 2025.4 knows only the first, and from 2026.3 prefers the second, which is compressed.
SUFFIXES = (".ncu-rep", ".ncu-repz")

_NO_STACK = "Could not collect CPU call stack"  # for each launch of a thread without Python
_NOTHING_PROFILED = "No kernels were profiled"
# What ncu says, and what to do about it. The first match wins.
_ADVICE = {
    "ERR_NVGPUCTRPERM": (
        "ncu may not read the GPU's counters (ERR_NVGPUCTRPERM). Run it as root, give the "
        "container CAP_SYS_ADMIN, or have an administrator set the driver option "
        "NVreg_RestrictProfilingToAdminUsers=0: https://developer.nvidia.com/ERR_NVGPUCTRPERM"
    ),
    "driver resource was unavailable": (
        "another program holds the GPU's counters. Stop other profilers, and pause DCGM with "
        "`dcgmi profile --pause`"
    ),
    "failed to connect to the CUDA driver": (
        "there is no CUDA driver here. Run this on a machine with a GPU; --dry-run prints the "
        "command for one"
    ),
    "does not exist or is not an executable": (
        "ncu could not start the application. Check its path, and put it after `--`"
    ),
    "application returned an error code": (
        "the application failed, as shown above. Run it without ncu-topdown until it succeeds"
    ),
    _NOTHING_PROFILED: (
        "no kernel was profiled. Check that the application launches one, inside profile_step() if "
        "it has that, and that the kernel and launch filters match it"
    ),
}


def needed_metrics(book: Rulebook) -> list[str]:
    rules = book.rules
    counts = {"first": 1, "all": None, "none": 0}
    names = [name for rule in rules.metrics.values() for name in rule.names[: counts[rule.collect]]]
    names += [alternatives[0] for alternatives in rules.counters.values() if alternatives]
    # ncu leaves out a name with a suffix that the GPU lacks, such as Hopper's own stall reason.
    reasons = [node.stall for node in rules.tree.values() if node.stall] + list(rules.stalls)
    names += [rules.families["stall_ratios"][0].replace("*", reason) for reason in reasons]
    names += ["sass__inst_executed_per_opcode", "sass__inst_executed_per_opcode_with_modifier_all"]
    return sorted({n for n in names if _METRIC_NAME.fullmatch(n) and not _FROM_SECTIONS.match(n)})


def command(
    ncu: str, book: Rulebook, report: Path, options: Sequence[str], application: Sequence[str]
) -> list[str]:
    sections = [word for section in SECTIONS for word in ("--section", section)]
    return [ncu, *sections, *_recording(needed_metrics(book), report, options), *application]


def timing_command(
    ncu: str, book: Rulebook, report: Path, options: Sequence[str], application: Sequence[str]
) -> list[str]:
    """No section: even LaunchStats has a counter, and ncu records the launch's figures anyway."""
    metrics = sorted(filter(_METRIC_NAME.fullmatch, book.timing_metrics))
    recording = _recording(metrics, report, ["--import-source", "no", *options])
    return [ncu, *recording, *application]


def _recording(metrics: Sequence[str], report: Path, options: Sequence[str]) -> list[str]:
    given = {option.partition("=")[0] for option in options}
    if clash := given.intersection(_OWN_OPTIONS):
        raise CollectError(f"{clash.pop()} cannot be passed on; name the report with --report")
    asked, rest = _parted(options, ["--metrics"])  # ncu takes --metrics only once
    return [
        *("--metrics", ",".join(filter(None, [*metrics, *asked]))),
        *(word for item in _DEFAULTS.items() if item[0] not in given for word in item),
        *rest,
        *("--export", str(report).replace("%", "%%")),  # ncu expands % macros
    ]


def value(options: Sequence[str], name: str) -> str:
    """Of an option that takes one; empty if it is not given."""
    return "".join(_parted(options, [name])[0][-1:])


def without(options: Sequence[str], names: Collection[str]) -> list[str]:
    return _parted(options, names)[1]


def _parted(options: Sequence[str], names: Collection[str]) -> tuple[list[str], list[str]]:
    """The values of the named options, and all the other words."""
    values, rest = [], []
    words = iter(options)
    for word in words:
        name, _, attached = word.partition("=")
        if name in names:
            values.append(attached or next(words, ""))
        else:
            rest.append(word)
    return values, rest


def existing(report: Path) -> list[Path]:
    """The files that ncu may have made of this name: as given, or with its own suffix."""
    replaced = [report.with_suffix(suffix) for suffix in SUFFIXES]
    appended = [Path(f"{report}{suffix}") for suffix in SUFFIXES]
    return [path for path in dict.fromkeys([report, *replaced, *appended]) if path.exists()]


def executable(name: str) -> str | None:
    """On Windows the PATH holds `ncu.bat`, whose shell would cut an argument at `|`. The program
    that it starts lies under `target`."""
    found = shutil.which(name)
    if found and Path(found).suffix.lower() == ".bat":
        programs = sorted(Path(found).parent.glob(f"target/windows-*/{Path(found).stem}.exe"))
        return str(programs[0]) if programs else found
    return found


def run(words: Sequence[str], report: Path) -> Path:
    """Run ncu, with its output on stderr. Return the report written, or say what to do."""
    if (ncu_path := executable(words[0])) is None:
        raise CollectError(
            f"{words[0]} was not found. Install Nsight Compute and put ncu on the PATH, or give "
            "its path with --ncu. --dry-run prints the command, to run it elsewhere"
        )
    direct = [ncu_path, *words[1:]]
    is_marked = value(words, "--profile-from-start") in ("off", "no", "false", "0")
    told = _ENVIRONMENT | os.environ | ({} if is_marked else {marking.FROM_START: "1"})
    before = {path: path.stat().st_mtime_ns for path in existing(report)}
    messages: deque[str] = deque(maxlen=200)
    try:
        with subprocess.Popen(
            direct, stdout=subprocess.PIPE, text=True, errors="replace", env=told
        ) as ncu:
            for line in ncu.stdout or ():
                if _NO_STACK in line and any(_NO_STACK in each for each in messages):
                    continue
                sys.stderr.write(line)
                if _NO_STACK in line:
                    sys.stderr.write(
                        "That is usual for PyTorch's backward pass, and does no harm.\n"
                    )
                if re.search("==(ERROR|WARNING)==", line):
                    messages.append(line)
    except OSError as error:
        raise CollectError(f"{words[0]} could not be run: {error.strerror}") from None
    written = next((p for p in existing(report) if p.stat().st_mtime_ns != before.get(p)), None)
    if written and written != report:
        # One suffix, and that ncu's own: it tells Nsight Compute whether the file is compressed.
        written = written.replace(report.with_suffix(written.suffix))
        sys.stderr.write(f"This ncu chose its own suffix: the report is {written}\n")
    if ncu.returncode == 0 and written:
        return written
    said = "".join(messages) + ("" if ncu.returncode else _NOTHING_PROFILED)
    unexplained = f"ncu failed with status {ncu.returncode}; its messages are above"
    advice = next((advice for sign, advice in _ADVICE.items() if sign in said), unexplained)
    raise CollectError(advice + (f". What was profiled is in {written}" if written else ""))
