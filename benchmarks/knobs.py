"""Score the advice on knobs: `python benchmarks/knobs.py [-v] [SET...]`. Needs no GPU.

A SET is a folder of fixtures/sweeps. `-v` prints each profiled setting, but never of `sealed`.
"""

import math
import statistics
import sys
from dataclasses import dataclass

from recordings import analyse_each
from sweeps import NOTCH, Sweep, in_set

from ncu_topdown.result import Kernel

WORTH_TURNING = 1.15  # the gain of the best single notch, and a promise that counts as one
GAINED = 1.05
KINDS = ("tile", "step", "warps", "stages")


def factor(said, measured):
    return max(said / measured, measured / said)


@dataclass
class Case:
    sweep: Sweep
    setting: tuple
    kernel: Kernel

    @property
    def finding(self):
        """The first that names a knob."""
        return next((each for each in self.kernel.findings if each.knobs), None)

    @property
    def gain(self):
        """Of one notch of the first knob."""
        if not self.finding:
            return 1.0
        knob = self.finding.knobs[0]
        return self.sweep.notch_gain(self.setting, knob.name, knob.direction, knob.parameters)

    @property
    def best_gain(self):
        return self.sweep.best_notch_gain(self.setting)

    @property
    def is_best(self):
        return self.setting == self.sweep.profiled[0]

    @property
    def promise(self):
        """The most that any knob is said to gain."""
        findings = [*self.kernel.findings, *(step.finding for step in self.kernel.plan)]
        return max((f.speedup.estimate for f in findings if f.knobs and f.speedup), default=1.0)

    @property
    def whole_gain(self):
        """Of the finding as it is worded, if that stays within the sweep."""
        new = self.sweep.followed(self.setting, self.finding.knobs if self.finding else ())
        is_swept = new != self.setting and new in self.sweep.times
        return self.sweep.gain(self.setting, new) if is_swept else None

    def __str__(self):
        said = "no knob"
        if found := self.finding:
            turns = ", ".join(f"{knob.name} {knob.direction}" for knob in found.knobs)
            said = f"{found.rule} ({turns}) said {found.speedup.estimate:.2f}"
            said += f", gained {self.whole_gain or math.nan:.2f}; one notch {self.gain:.2f}"
        return f"{self.sweep.name} {self.setting}: {said}; best notch {self.best_gain:.2f}"


def cases_of(sweeps):
    kernels = analyse_each([sweep.report for sweep in sweeps])
    return [
        Case(sweep, setting, kernel)
        for sweep, each in zip(sweeps, kernels, strict=True)
        for setting, kernel in zip(sweep.profiled, each, strict=True)
    ]


def scores(cases):
    """Each as a pair: a part and its whole."""
    poor = [case for case in cases if case.best_gain >= WORTH_TURNING]
    best = [case for case in cases if case.is_best]
    priced = [(c.finding.speedup, gain) for c in cases if (gain := c.whole_gain)]
    within_reach = sum(math.log(case.best_gain) for case in poor)
    guesses = (
        sum(math.log(case.sweep.notch_gain(case.setting, kind, way)) for case in poor)
        for kind in KINDS
        for way in NOTCH
    )
    return {
        "First knob gains": (sum(case.gain >= GAINED for case in poor), len(poor)),
        "Its share of the best notch": (sum(math.log(case.gain) for case in poor), within_reach),
        "That of the best fixed guess": (max(guesses), within_reach),
        "Best settings promised a gain": (sum(c.promise >= WORTH_TURNING for c in best), len(best)),
        "Advice that gains as worded": (sum(gain >= GAINED for _, gain in priced), len(priced)),
        "Gain within the range": (sum(s.low <= gain <= s.high for s, gain in priced), len(priced)),
        "Median factor": (statistics.median(factor(s.estimate, gain) for s, gain in priced), 1),
    }


def main(arguments):
    for name in [word for word in arguments if not word.startswith("-")] or ["fitted", "sealed"]:
        if not (sweeps := in_set(name)):
            print(f"There are no recorded sweeps in {name}.")
            continue
        cases = cases_of(sweeps)
        print(*cases if "-v" in arguments and name != "sealed" else (), sep="\n")
        print(f"{name}: {len(cases)} profiled settings")
        for title, (part, whole) in scores(cases).items():
            tally = "" if "factor" in title else f" of {whole:.3g} ({part / whole:.0%})"
            print(f"  {title}: {part:.3g}{tally}")


if __name__ == "__main__":
    main(sys.argv[1:])
