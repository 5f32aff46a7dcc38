"""The plan: apply the best fix, evaluate the rules on the result, and repeat."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.fixes import Advisor, Fix, State
from ncu_topdown.rulebook.expressions import expression

MAX_STEPS = 5


@dataclass(frozen=True)
class Plan:
    steps: tuple[Fix, ...]
    # What holds before the first step, and after each. A rule is applied once.
    open_fixes: tuple[tuple[Fix, ...], ...]
    end: State

    @property
    def causes(self) -> set[str]:
        return {step.rule.cause for step in self.steps}


def make(advisor: Advisor) -> Plan:
    causes = advisor.baseline.facts.book.rules.causes
    state, steps = advisor.start, list[Fix]()
    rounds = [tuple(advisor.fixes(state))]
    if exclusive := tuple(fix for fix in rounds[0] if causes[fix.rule.cause].exclusive):
        first = exclusive[0]
        return Plan((first,) if first.after else (), (exclusive,), first.after or state)
    while len(steps) < MAX_STEPS and (chosen := _next_steps(advisor, rounds[-1], steps)):
        for step in chosen:
            steps.append(step)
            state = step.after or state
            rounds.append(tuple(_open_after(advisor, state, steps)))
        if any(step.rule.ends_plan for step in chosen):
            break
    return Plan(tuple(steps), tuple(rounds), state)


def pays(advisor: Advisor, fix: Fix, later: bool = False) -> bool:
    """Whether its gain is worth the edit. A later step's rests on a prediction, so needs more."""
    facts = advisor.baseline.facts
    local = Input.LEAST_LATER_GAIN if later else Input.LEAST_GAIN
    least = facts.input(Input.LEAST_REDESIGN_GAIN if fix.redesign else local) or 1.0
    saved = advisor.time(fix.before).duration * (1 - 1 / fix.estimate)
    return round(fix.estimate, 2) >= least and saved >= (facts.input(Input.LEAST_SAVING) or 0.0)


def best_by_cause(fixes: Iterable[Fix]) -> dict[str, Fix]:
    best: dict[str, Fix] = {}
    for fix in fixes:
        if fix.rule.cause not in best or fix.estimate > best[fix.rule.cause].estimate:
            best[fix.rule.cause] = fix
    return best


def roots(advisor: Advisor, fixes: dict[str, Fix]) -> dict[str, str]:
    """For each cause, the one that goes first: itself, or one that it yields to and that gains
    about as much."""
    power = min(advisor.baseline.facts.input(Input.ROOT_SHARE) or 0.0, 1.0)
    parents: dict[str, str] = {}

    def root(cause: str) -> str:
        return root(parents[cause]) if cause in parents else cause

    for cause, fix in fixes.items():
        for other, condition in fix.rule.yields_to.items():
            if (
                other in fixes
                and root(other) != cause
                and fixes[other].estimate >= math.pow(fix.estimate, power)
                and expression(condition).number(fix.lookup)
            ):
                parents[cause] = other
                break
    return {cause: root(cause) for cause in fixes}


def _open_after(advisor: Advisor, state: State, steps: Sequence[Fix]) -> Iterator[Fix]:
    """A rule is applied once, and no trial turns back a knob that another has turned."""
    turned = {knob.name: knob.direction for step in steps if step.is_trial for knob in step.knobs}
    for fix in advisor.fixes(state, frozenset(step.name for step in steps)):
        turns_back = any(turned.get(k.name, k.direction) != k.direction for k in fix.knobs)
        if not (fix.is_trial and turns_back):
            yield fix


def _next_steps(advisor: Advisor, fixes: Sequence[Fix], done: Sequence[Fix]) -> list[Fix]:
    local = [fix for fix in fixes if fix.after and not fix.redesign]
    paying = best_by_cause(fix for fix in local if pays(advisor, fix, later=bool(done)))
    if paying:
        first = (paying[cause] for cause in roots(advisor, paying).values())
        return [max(first, key=lambda fix: fix.estimate)]
    return _pair(advisor, local, done) if len(done) + 1 < MAX_STEPS else []


def _pair(advisor: Advisor, fixes: Sequence[Fix], done: Sequence[Fix]) -> list[Fix]:
    """Where two limits tie, neither fix pays alone. The second must then pay as a later step."""
    pairs = [
        (first, second)
        for first in fixes
        for second in _open_after(advisor, first.after or first.before, (*done, first))
        if not second.redesign and pays(advisor, second, later=True)
        if advisor.time(second.before).duration <= advisor.time(first.before).duration
    ]
    return list(max(pairs, key=lambda pair: math.prod(fix.estimate for fix in pair), default=()))
