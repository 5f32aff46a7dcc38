"""`--heaviest` beside plain `collect`, on a GPU: `python benchmarks/heaviest.py OUT APP N [FIRST]`.

APP is `training_step`, `autotune` or `autotune:149`, in benchmarks/applications. The times are the
whole command's, analysis included. Plain `collect` is that of the release whose `ncu-topdown`
command NCU_TOPDOWN_RELEASE names, or else this one's. It profiles only the FIRST launches if those
are given, and is left out with 0.
"""

import os
import re
import statistics
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

from ncu_topdown.cli.defaults import marks_step

APPLICATIONS = Path(__file__).resolve().parent / "applications"
OURS = [sys.executable, "-m", "ncu_topdown"]


def timed(tool, report, options, application):
    """Seconds in all, and for each of ncu's runs the moment and the passes of every launch."""
    files = ["-f", "--report", report, "-o", report.with_suffix(".json")]
    command = [*tool, "collect", "--clock-control", "none", *files, *options, "--", *application]
    start, runs = time.monotonic(), [[]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            if passes := re.search(r"- (\d+) pass", line):
                runs[-1].append((time.monotonic() - start, int(passes[1])))
            else:
                print(f"{time.monotonic() - start:6.1f} {line}", end="", flush=True)
                runs += [[]] if line.startswith("Running again") else []
    if process.returncode:
        sys.exit("collect failed")
    return time.monotonic() - start, [run for run in runs if run]


def describe(name, seconds, runs):
    print(f"{name}: {seconds:.1f} s")
    for run in runs:
        passes = statistics.median(each[1] for each in run)
        pace = statistics.median([b[0] - a[0] for a, b in pairwise(run)] or [0])
        span = f"from {run[0][0]:.1f} to {run[-1][0]:.1f} s"
        print(f"  {len(run)} launches {span}: {passes:g} passes, {pace:.3f} s each", flush=True)


def alone(application):
    """Twice, since the first run fills Triton's cache and the file cache for all that follow."""
    for _ in range(2):
        start = time.monotonic()
        subprocess.run(application, check=True)
    return time.monotonic() - start


def main(out, app, count, first=None):
    name, *arguments = app.split(":")
    application, out = [sys.executable, str(APPLICATIONS / f"{name}.py"), *arguments], Path(out)
    describe("without a profiler", alone(application), [])
    ours, runs = timed(OURS, out / f"{name}.ncu-rep", ["--heaviest", count], application)
    describe(f"--heaviest {count}", ours, runs)
    if first == "0":
        return
    release = os.environ.get("NCU_TOPDOWN_RELEASE")
    marked = ["--profile-from-start", "off"] if marks_step(application) else []
    limit = ["--launch-count", first] if first else []
    tool = [release] if release else OURS
    plain, runs = timed(tool, out / f"{name}-plain.ncu-rep", marked + limit, application)
    describe(f"plain, the first {first} launches" if first else "plain", plain, runs)
    print(f"--heaviest takes {ours / plain:.0%} of that time")


if __name__ == "__main__":
    main(*sys.argv[1:])
