"""Say in plain words what a node, a cause or another name means, from the rules themselves."""

from collections.abc import Iterable, Iterator

from ncu_topdown.analysis.facts.measured import RATIOS, SAMPLES
from ncu_topdown.analysis.tree import ISSUING_STATES, formula
from ncu_topdown.errors import InputError
from ncu_topdown.model.mechanisms import MECHANISMS
from ncu_topdown.rulebook import schema
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.expressions import expression, text
from ncu_topdown.rulebook.wordings import without_values
from ncu_topdown.text.names import suggest

Section = tuple[str, str]  # a heading and its text; code is indented by four spaces
Rule = schema.Advice | schema.ProgramAdvice
HEADROOM = "headroom"
_HEADROOM = (
    "The duration over that of the necessary work alone: the arithmetic at the rate that tuned "
    "kernels attain on its pipe, and each distinct byte moved once. The longest need sets it."
)


def names(book: Rulebook) -> dict[str, list[str]]:
    """What can be explained, by kind."""
    rules = book.rules
    return {
        "Nodes and stall reasons": [*rules.tree, *ISSUING_STATES],
        "Causes": list(rules.causes),
        "Rules": [name for name in rules.advice if name not in rules.causes],
        "Between kernels": [
            name for name in rules.program_causes | rules.program_advice if name not in rules.causes
        ],
        "Verdicts": list(book.verdicts),
        "Checks": list(rules.checks),
        "The model": [HEADROOM, *MECHANISMS],
    }


def resolve(name: str, book: Rulebook) -> str:
    """From a name as people and Nsight Compute spell it to ours."""
    key = book.stall_reason(RATIOS, name) or book.stall_reason(SAMPLES, name) or name
    known = [each for kind in names(book).values() for each in kind]
    if key not in known:
        key = key.strip().lower().replace("-", "_").replace(" ", "_").removeprefix("stall_")
    key = next((n for n, stall in book.rules.stalls.items() if stall.sampled_as == key), key)
    if key not in known:
        raise InputError(
            f"{name!r} is not a node, a stall reason, a cause or a rule"
            f"{suggest(key, known) or '; `ncu-topdown explain` lists them'}"
        )
    return key


def explain(name: str, book: Rulebook) -> list[Section]:
    rules, key = book.rules, resolve(name, book)
    sections: list[Section] = []
    if key in rules.tree:
        sections += explain_node(key, book)
    if key in rules.causes:
        sections += explain_cause(key, book)
    elif key in rules.advice:
        sections += _explain_rule(key, book)
    elif key in rules.program_causes:
        sections += explain_program_cause(key, book)
    elif key in rules.program_advice:
        sections += _explain_program_rule(key, book)
    for kind, entries in (("verdict", rules.verdicts), ("check", rules.checks)):
        if key in entries:
            sections.append((f"When the {kind} {key} holds", _condition(entries[key].when, book)))
    if key in ISSUING_STATES:
        meaning = f"{ISSUING_STATES[key]} That is no loss, so the tree counts it as issued."
        sections.append((key, meaning))
    if key in MECHANISMS:
        sections.append((f"The mechanism {key}", MECHANISMS[key].meaning))
    if key == HEADROOM:
        sections.append(("Headroom", f"{_HEADROOM} The needs are: {', '.join(rules.needs)}."))
    return sections


def explain_node(name: str, book: Rulebook) -> Iterator[Section]:
    node = book.rules.tree[name]
    yield f"{node.title} (node {name})", node.meaning
    how = f"Its share is {formula(node)}."
    if node.stall:
        ratio = book.rules.families[RATIOS][0].replace("*", node.stall)
        how += f"\n    stall.{node.stall} = {ratio} / the sum over all reasons"
    used = expression(node.weight).names if node.weight is not None else ()
    yield "How it is computed", how + _definitions(used, book)
    if node.helps:
        yield "What helps", node.helps
    if causes := [cause for cause, rule in book.rules.causes.items() if name in rule.nodes]:
        yield "Causes", ", ".join(causes)


def explain_cause(name: str, book: Rulebook) -> Iterator[Section]:
    cause = book.rules.causes[name]
    yield f"{cause.title} (cause {name})", cause.meaning
    for rule_name, rule in book.rules.advice.items():
        if rule.cause == name and rule.enabled:
            yield from _explain_rule(rule_name, book)
    yield from _program_rules_of(name, book)


def explain_program_cause(name: str, book: Rulebook) -> Iterator[Section]:
    cause = book.rules.program_causes[name]
    yield f"{cause.title} (cause {name})", cause.meaning
    yield from _program_rules_of(name, book)


def _program_rules_of(cause: str, book: Rulebook) -> Iterator[Section]:
    for name, rule in book.rules.program_advice.items():
        if rule.cause == cause and rule.enabled:
            yield from _explain_program_rule(name, book)


def _explain_program_rule(name: str, book: Rulebook) -> Iterator[Section]:
    rule = book.rules.program_advice[name]
    yield f"The launches that the rule {name} takes", _condition(rule.takes, book)
    if isinstance(rule.when, str):
        yield "When it holds for a stretch of them", _condition(rule.when, book, rule)
    yield "Their time after the fix", _condition(rule.after, book, rule)
    yield "What helps", without_values(rule.fix)
    yield from _remarks(rule)


def _explain_rule(name: str, book: Rulebook) -> Iterator[Section]:
    rule = book.rules.advice[name]
    yield f"When the rule {name} holds", _condition(rule.when, book, rule)
    yield "What helps", _fix(rule)
    if rule.apply:
        yield "Mechanisms", ", ".join(step.mechanism for step in rule.apply) + "."
    yield from _remarks(rule)


def _fix(rule: schema.Advice) -> str:
    """A fix that spells out its knobs' new values says nothing without them."""
    values = (expression(each) for knob in rule.knobs for each in (knob.suggested, knob.factor))
    if {name for value in values for name in value.names}.isdisjoint(text(rule.fix).names):
        return without_values(rule.fix)
    knobs = ", ".join(dict.fromkeys(knob.name for knob in rule.knobs))
    return f"Turn the knobs as the finding says. It chooses among: {knobs}."


def _remarks(rule: Rule) -> Iterator[Section]:
    if trade_off := without_values(rule.trade_off):
        yield "Trade-off", trade_off
    for language, code in rule.examples.items():
        yield f"Example ({language})", "\n".join(f"    {line}" for line in code.splitlines())


def _condition(source: str | float, book: Rulebook, rule: Rule | None = None) -> str:
    when = expression(source)
    return f"    {when.source}{_definitions(when.names, book, rule)}"


def _definitions(names: Iterable[str], book: Rulebook, rule: Rule | None = None) -> str:
    rules = book.rules
    formulas = book.thresholds | rules.derived | rules.launch_values | (rule.let if rule else {})
    known = {name: expression(source).source for name, source in formulas.items()}
    known |= {name: metric.names[0] for name, metric in rules.metrics.items() if metric.names}
    return "".join(f"\n    {name} = {known[name]}" for name in names if name in known)
