"""Score headroom, plan and findings on ladders: ever better versions of one job."""

import csv
import json
import statistics
from dataclasses import dataclass

from recordings import analyse_each

from ncu_topdown.result import Kernel

PROMISE = 1.15  # an estimate from here up is a promise
GAINED = 1.05  # a step below this gained nothing
DONE = 1.2  # no kernel is done with a version this much faster known
COVERED = 0.9


@dataclass(frozen=True)
class Change:
    """What the author did next."""

    causes: frozenset
    gain: float
    lines: frozenset = frozenset()  # at fault, each with its file

    def is_at(self, locations):
        return any((at.file, at.line) in self.lines for at in locations)


@dataclass(frozen=True)
class Rung:
    name: str
    kernel: Kernel
    best_gain: float  # its time over that of the best version known
    changes: tuple  # from this rung
    later_causes: frozenset  # of all changes from here on

    @property
    def factor(self):
        ratio = self.kernel.headroom.estimate / self.best_gain
        return max(ratio, 1 / ratio)


def load(folder, totals=False):
    """Ours: a truth file beside each report."""
    files = sorted(folder.glob("*.json"))
    analysed = analyse_each([file.with_suffix(".ncu-repz") for file in files], totals)
    rungs = []
    for file, kernels in zip(files, analysed, strict=True):
        truth = json.loads(file.read_text())
        times = truth["times_ns"]
        changes = [
            [Change(frozenset(rung["causes"]), before / after, _lines(truth, rung))]
            for rung, before, after in zip(truth["rungs"][1:], times, times[1:], strict=False)
        ]
        rungs += _rungs(file.stem, kernels, times, [*changes, []])
    return rungs


def _lines(truth, rung):
    return frozenset((truth["source"], line) for line in rung["fault_lines"])


def load_published(folder, totals=False):
    """Other people's: a report or an export for each ladder, and their steps in `pairs.tsv`, with
    the columns ladder, before_us, gain and causes."""
    with (folder / "pairs.tsv").open(encoding="utf-8") as table:
        steps = list(csv.DictReader(table, delimiter="\t"))
    rungs = []
    for name in dict.fromkeys(step["ladder"] for step in steps):
        (kernels,) = analyse_each([next(folder.glob(f"{name}.*"))], totals)
        times = [kernel.duration_ns for kernel in kernels]
        changes = [[] for _ in kernels]
        for step in (step for step in steps if step["ladder"] == name):
            distances = [abs(time - 1000 * float(step["before_us"])) for time in times]
            causes = frozenset(word for word in step["causes"].split() if ":" not in word)
            changes[distances.index(min(distances))].append(Change(causes, float(step["gain"])))
        rungs += _rungs(name, kernels, times, changes)
    return rungs


def _rungs(name, kernels, times, changes):
    return [
        Rung(
            f"{name}/{at + 1}",
            kernel,
            times[at] / min(times),
            tuple(changes[at]),
            frozenset(c for later in changes[at:] for change in later for c in change.causes),
        )
        for at, kernel in enumerate(kernels)
    ]


def promises(finding, *causes):
    gain = finding.speedup.estimate if finding.speedup else 1
    return gain >= PROMISE and (not causes or finding.cause in causes)


def scores(rungs):
    """Each score but the factor is a list with a yes or no for each case that it applies to."""
    labelled = [(r.kernel, change) for r in rungs for change in r.changes if change.causes]
    gained = [(kernel, change) for kernel, change in labelled if change.gain >= GAINED]
    named = [(k.best, change) for k, change in gained if k.best and k.best.cause in change.causes]
    return {
        "done": [r.kernel.verdict.kind == "at_limit" for r in rungs if r.best_gain >= DONE],
        "factor": statistics.median(rung.factor for rung in rungs),
        "covered": [
            r.kernel.headroom.estimate >= COVERED * r.best_gain
            for r in rungs
            if r.best_gain >= GAINED
        ],
        "first": [bool(k.best) and k.best.cause in change.causes for k, change in gained],
        "planned": [any(step.cause in change.causes for step in k.plan) for k, change in gained],
        "in_range": [f.speedup.low <= c.gain <= f.speedup.high for f, c in named if f.speedup],
        "line": [c.is_at(f.locations[:1]) for f, c in named if c.lines and f.locations],
        "gap": [
            change.is_at(k.gap.locations)
            for k, change in gained
            if change.lines and k.gap and change.causes.isdisjoint(s.cause for s in k.plan)
        ],
        "later": [step.cause in r.later_causes for r in rungs for step in r.kernel.plan[1:]],
        "overpromised": [
            r.kernel.plan[-1].speedup.estimate > DONE * r.best_gain for r in rungs if r.kernel.plan
        ],
        "false": [
            any(promises(finding, *change.causes) for finding in kernel.findings)
            for kernel, change in labelled
            if change.gain < GAINED
        ],
        "best": [any(map(promises, r.kernel.findings[:1])) for r in rungs if r.best_gain == 1],
    }


TITLES = {
    "done": f'"Done", with a version {DONE}x faster known',
    "factor": "Headroom against the best version known, median factor",
    "covered": f"Headroom is at least {COVERED:.0%} of a gain that was achieved",
    "first": "The first finding is the author's next fix",
    "planned": "The author's next fix is in the plan",
    "in_range": "Where it is first, its gain is within the range",
    "line": "Where it is first, its first line is one at fault",
    "gap": "Where the plan lacks the fix, the gap names a line at fault",
    "later": "Later steps of the plan that the author took too",
    "overpromised": f"Plans that promise over {DONE}x more than the best version gained",
    "false": f"Steps that gained nothing, and were promised {PROMISE}x",
    "best": f"Best versions whose first finding promises {PROMISE}x",
}


def tally(answers):
    share = f" ({statistics.mean(answers):.0%})" if any(answers) else ""
    return f"{sum(answers)} of {len(answers)}{share}"


def table(name, rungs):
    found = scores(rungs)
    yield f"| {name} ({len(rungs)} rungs) | ncu-topdown |"
    yield "| --- | --- |"
    for key, title in TITLES.items():
        yield f"| {title} | {f'{found[key]:.2f}' if key == 'factor' else tally(found[key])} |"


def detail(rung):
    kernel = rung.kernel
    plan = " > ".join(f"{step.cause} {step.speedup.estimate:.2f}" for step in kernel.plan)
    then = "; ".join(f"{' '.join(sorted(c.causes))} {c.gain:.2f}" for c in rung.changes)
    return (
        f"{rung.name:24} best {rung.best_gain:6.2f}x | headroom {kernel.headroom.estimate:6.2f}x "
        f"{kernel.verdict.kind:11} {plan} | next: {then}"
    )
