"""Where the advice ends: what fills the headroom that is left, and what a thin report hints at."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ncu_topdown.analysis.facts.inputs import Input
from ncu_topdown.analysis.findings import Advice
from ncu_topdown.analysis.fixes import Advisor, State
from ncu_topdown.analysis.locate import Key, Locator, key_of
from ncu_topdown.analysis.plan import Plan
from ncu_topdown.model.calibration import UNSPLIT
from ncu_topdown.model.constants import Scenario
from ncu_topdown.model.timing import Timing
from ncu_topdown.model.workload import Workload
from ncu_topdown.result import Gap, Headroom, Location, Suspect
from ncu_topdown.rulebook.expressions import expression, scope, text
from ncu_topdown.text import formats

MAX_SUSPECTS = 3
LEAST_HEAT = 0.05  # of the samples, on the lines that are named for a gap
LEAST_SHARE = 0.1  # of what the plan leaves of a site, for a line to be named
IDLE = "idle"


def unexplained(
    advisor: Advisor, plan: Plan, headroom: Headroom, advice: Advice, locator: Locator
) -> Gap | None:
    reached = advice.steps[-1].speedup.estimate if advice.steps else 1.0
    factor = headroom.estimate / reached
    if factor < (advisor.baseline.facts.input(Input.LEAST_GAP) or 1.0):
        return None
    limiter, what, site = _filler(advisor, plan.end, factor, headroom.bound)
    size = formats.factor(factor)
    lead = (
        f"The plan leaves {size} unexplained: the time then" if advice.steps else "The extra time"
    )
    end_of_advice = "We have no advice for that."
    rules = advisor.baseline.facts.book.rules.advice
    if any(rules[step.finding.rule].ends_plan for step in advice.steps):
        rewritten = f"The plan leaves {size}. Profile the rewritten kernel for the next steps."
        return Gap(factor=round(factor, 2), limiter=limiter, summary=rewritten)
    if any(finding.redesign for finding in advice.findings):
        end_of_advice = "We have no local fix for that."
    elif any(step.finding.knobs for step in advice.steps):
        end_of_advice = "Profile again after these steps: other settings may then gain more."
    elif not _has_code(advisor):
        end_of_advice = "Without the kernel's code, we have no advice for that."
    # A fix may move work to a unit that only cold lines use now.
    places = locator.of_sites(filter(None, [site]))
    has_grown = _time_of(limiter, advisor, plan.end) > _time_of(limiter, advisor, advisor.start)
    if not places or (has_grown and locator.heat_of(places) < LEAST_HEAT):
        places = locator.hottest()
    return Gap(
        factor=round(factor, 2),
        limiter=limiter,
        summary=f"{lead} goes mostly to {what}. {end_of_advice}",
        locations=_still_hot(places, _cooling(advisor, plan, advice, limiter)) or places,
    )


def _cooling(advisor: Advisor, plan: Plan, advice: Advice, limiter: str) -> dict[Key, float]:
    """The profile is from before the plan. What each step takes off the limiter, as a share of its
    time now, comes from that step's lines."""
    cooled: dict[Key, float] = defaultdict(float)
    for fix, step in zip(plan.steps, advice.steps, strict=True):
        states = (advisor.start, fix.before, fix.after or fix.before)
        now, before, after = (_time_of(limiter, advisor, each) for each in states)
        for at in step.finding.locations:
            cooled[key_of(at)] += max(before - after, 0) / now * (at.share or 0)
    return cooled


def _time_of(limiter: str, advisor: Advisor, state: State) -> float:
    timing = advisor.time(state)
    return timing.loads.get(limiter) or timing.waits.get(limiter) or max(timing.duration, 1)


def _still_hot(places: Sequence[Location], cooled: Mapping[Key, float]) -> tuple[Location, ...]:
    left = {at: (at.share or 0) - cooled.get(key_of(at), 0) for at in places}
    least = LEAST_SHARE * max(0, 1 - sum(cooled.values()))
    return tuple(at for at in sorted(left, key=lambda at: -left[at]) if left[at] > least)


def _filler(
    advisor: Advisor, state: State, factor: float, bound: str | None
) -> tuple[str, str, str | None]:
    """Its id, its words and its site."""
    rules, timing = advisor.baseline.facts.book.rules, advisor.time(state)
    spread = state[Scenario.LIKELY].spread
    on_sms = timing.latency_bound or (timing.busiest and rules.units[timing.busiest].per_sm)
    if on_sms and factor * spread**2 < 1:  # idle SMs are the larger of the gap's two factors
        return (
            IDLE,
            f"SMs that have no work, {formats.percent(1 - spread)} of them on average",
            None,
        )
    is_starved = timing.busiest == bound and _is_starved(state[Scenario.LIKELY], timing, factor)
    if timing.busiest and not (timing.latency_bound or is_starved):
        title = advisor.baseline.units[timing.busiest].title
        return timing.busiest, title, rules.units[timing.busiest].locate
    if is_starved and state[Scenario.LIKELY].loop:  # its warps' stalls say little of the cause
        return "latency", "pauses between the steps of the main loop", None
    name = max(timing.waits, key=timing.waits.__getitem__)
    if name == UNSPLIT:
        return "latency", "waiting, and the report does not say for what", None
    wait = rules.waits[name]
    return name, wait.spent_on or f"warps waiting for {wait.title}", wait.locate


def _is_starved(workload: Workload, timing: Timing, factor: float) -> bool:
    """Whether the busiest unit stands idle for longer than it does needless work."""
    if not (timing.busiest and timing.waits):
        return False
    running = timing.duration - workload.fixed
    working = timing.loads[timing.busiest] / max(workload.units[timing.busiest].stretch, 1)
    return running - working > working - running / factor


def suspects(advisor: Advisor, advice: Advice) -> tuple[Suspect, ...]:
    """The causes that totals hint at, and for which a rule could not be decided."""
    undecided = set(_undecided(advisor)) - {finding.cause for finding in advice.walk()}
    lookup = advisor.measured
    return tuple(
        Suspect(cause=name, title=cause.title, hint=text(cause.suspect.hint).render(lookup))
        for name, cause in advisor.baseline.facts.book.rules.causes.items()
        if name in undecided and cause.suspect and expression(cause.suspect.when).number(lookup)
        if text(cause.suspect.hint).is_known(lookup)
    )[:MAX_SUSPECTS]


def _has_code(advisor: Advisor) -> bool:
    facts = advisor.baseline.facts
    return bool(facts.program and not facts("launch.lacks_disassembly"))


def _undecided(advisor: Advisor) -> Iterator[str]:
    facts = advisor.baseline.facts
    if _has_code(advisor) and facts.program and facts.program.executed and facts.stalls:
        return  # all is recorded: what is unknown here is a share of nothing
    base = advisor.lookups(advisor.start)[Scenario.LIKELY]
    for rule in facts.book.rules.advice.values():
        if rule.enabled and expression(rule.when).evaluate(scope(rule.let, base)) is None:
            yield rule.cause
