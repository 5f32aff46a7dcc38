"""Each rule's record: how often its range held the gain, where its local fix was the one made."""

from collections import defaultdict

from ladders import tally

LEAST_CASES = 3
LEAST_IN_RANGE = 0.75


def records(cases, rungs):
    """By rule, a yes or no for each pair and each step of a ladder."""
    made = [(c.kernels[0].best, {c.truth["cause"]}, c.gain) for c in cases if "cause" in c.truth]
    made += [(r.kernel.best, step.causes, step.gain) for r in rungs for step in r.changes]
    found = defaultdict(list)
    for best, causes, gain in made:
        if best and best.speedup and best.cause in causes and not best.redesign:
            found[best.rule].append(best.speedup.low <= gain <= best.speedup.high)
    return found


def earns_high(record):
    return len(record) >= LEAST_CASES and sum(record) >= LEAST_IN_RANGE * len(record)


def table(found):
    yield "| Rule | Gain within the range | May claim high confidence |"
    yield "| --- | --- | --- |"
    for rule, record in sorted(found.items()):
        yield f"| {rule} | {tally(record)} | {'yes' if earns_high(record) else ''} |"
