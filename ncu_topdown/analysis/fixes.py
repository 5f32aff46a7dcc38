"""Evaluate the advice rules on a workload: which hold, and the workload after each one's fix."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ncu_topdown.analysis import modelled
from ncu_topdown.analysis.baseline import Baseline
from ncu_topdown.analysis.facts import triton
from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.model import gains, timing
from ncu_topdown.model.constants import Constants, Scenario
from ncu_topdown.model.mechanisms import MECHANISMS, notches
from ncu_topdown.model.quantities import Unknown
from ncu_topdown.model.workload import Workload
from ncu_topdown.rulebook import schema
from ncu_topdown.rulebook.expressions import SCENARIO, Lookup, expression, layered, scope

MAX_SIZE = 1e18
MAX_FACTOR = 1e6
State = tuple[Workload, ...]  # by scenario


@dataclass(frozen=True)
class Fix:
    """A rule that holds, with what its fix does to the workload that it met."""

    name: str
    rule: schema.Advice
    lookup: Lookup
    before: State
    after: State | None  # None without an estimate
    gain: gains.Gain | None
    redesign: bool

    @property
    def estimate(self) -> float:
        return self.gain.estimate if self.gain else 1.0

    @property
    def is_trial(self) -> bool:
        return any(MECHANISMS[step.mechanism].is_trial for step in self.rule.apply)

    @property
    def knobs(self) -> list[schema.Knob]:
        return [knob for knob in self.rule.knobs if expression(knob.when).number(self.lookup)]


class Advisor:
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.start: State = (baseline.workload,) * len(Scenario)
        names = triton.TRITON.values(baseline.names)
        self.measured = layered(baseline.facts, {**modelled.MODEL.values(baseline), **names})

    def fixes(self, state: State, without: frozenset[str] = frozenset()) -> Iterator[Fix]:
        bases = self.lookups(state)
        least_trial = self.baseline.facts.input(Input.LEAST_TRIAL_GAIN) or 1.0
        for name, rule in self.baseline.facts.book.rules.advice.items():
            if name in without or not holds(rule, scope(rule.let, bases[Scenario.LIKELY])):
                continue
            names = self._best_try(rule, state, bases[Scenario.LIKELY]) if rule.tries else rule.let
            lookups = [scope(names, base) for base in bases]
            lookup = lookups[Scenario.LIKELY]
            after = self._after(rule, state, lookups)
            gain = after and self.gain(state, after)
            redesign = bool(expression(rule.redesign).number(lookup))
            fix = Fix(name, rule, lookup, state, after, gain or None, redesign)
            if not fix.is_trial or fix.estimate >= least_trial:
                yield fix

    def lookups(self, state: State) -> list[Lookup]:
        """What a rule sees in each scenario, before its own names."""
        return [
            layered(self.measured, modelled.state(w, self.baseline, c) | {SCENARIO: c.scenario})
            for w, c in zip(state, self.baseline.constants, strict=True)
        ]

    def time(self, state: State, scenario: Scenario = Scenario.LIKELY) -> timing.Timing:
        return timing.time(state[scenario], self.baseline.constants[scenario])

    def gain(self, before: State, after: State) -> gains.Gain:
        low, likely, high = (
            self.time(before, each).duration / max(self.time(after, each).duration, 1.0)
            for each in Scenario
        )
        return gains.with_range(low, likely, high, self.baseline.likely)

    def knobs(self, fix: Fix) -> list[schema.Knob]:
        """Of a trial, the one that gains most by itself comes first."""
        if not (fix.is_trial and fix.after and fix.knobs[1:]):
            return fix.knobs
        ends, c = (fix.before[Scenario.LIKELY], fix.after[Scenario.LIKELY]), self.baseline.likely
        return sorted(fix.knobs, key=lambda k: -notches.gain(*ends, k.name, k.direction == "up", c))

    def _best_try(self, rule: schema.Advice, state: State, base: Lookup) -> dict[str, str | float]:
        """The rule's own names. A try displaces a plainer one only by a clear margin."""
        c, best, least = self.baseline.likely, rule.let, math.inf
        for names in (rule.let, *(rule.let | values for values in rule.tries)):
            with suppress(Unknown):
                after = apply(rule, state[Scenario.LIKELY], c, scope(names, base))
                if (duration := timing.time(after, c).duration) * c.plainer_try < least:
                    best, least = names, duration
        return best

    def _after(self, rule: schema.Advice, state: State, lookups: list[Lookup]) -> State | None:
        if not (rule.apply and self.baseline.units):
            return None
        try:
            scenarios = zip(state, self.baseline.constants, lookups, strict=True)
            return tuple(apply(rule, *scenario) for scenario in scenarios)
        except Unknown:
            return None


def holds(rule: schema.Advice, lookup: Lookup) -> bool:
    if not (rule.enabled and expression(rule.when).number(lookup)):
        return False
    return not expression(rule.unless).number(lookup)


def apply(rule: schema.Advice, workload: Workload, c: Constants, lookup: Lookup) -> Workload:
    """Raises `Unknown` where the report lacks what a mechanism needs."""
    for step in rule.apply:
        if expression(step.when).number(lookup):
            mechanism = MECHANISMS[step.mechanism]
            most = MAX_FACTOR if mechanism.keyed_by else MAX_SIZE
            sizes = {}
            for name, source in step.sizes.items():
                if (size := expression(source).number(lookup)) is None:
                    raise Unknown(expression(source).source)
                sizes[name] = max(0.0, min(size, most))
            workload = mechanism.apply(workload, c, **sizes)
    return workload
