"""Find dangling references, cycles and bad expressions in rules whose shape is valid."""

import graphlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import msgspec
from msgspec import inspect

from ncu_topdown.errors import RuleError
from ncu_topdown.rulebook import book, expressions, programs
from ncu_topdown.rulebook.files import KeyPath, Problem
from ncu_topdown.rulebook.schema import RuleFile
from ncu_topdown.rulebook.vocabulary import Vocabulary
from ncu_topdown.text.names import suggest

MAX_FIGURE = 1e18
MAX_CHAIN = 40  # definitions that rest on one another; the built-in ones take up to 16
# A repeated group that itself repeats can take exponential time to match.
_NESTED_REPEAT = re.compile(r"\([^()]*[^(\\][*+}|][^()]*\)+[*+{]")
_DEFINES = {
    "metrics": "{}",
    "derived": "{}",
    "units": "busy.{}",
    "sites": "site.{}",
    "launch_values": "{}",
}


def check_references(
    rules: RuleFile, vocabulary: Vocabulary, built_in: Collection[str]
) -> Iterator[Problem]:
    """`built_in` holds the names of the built-in thresholds and, as `gpu.NAME`, GPU figures."""
    used: set[str] = set()
    yield from _expression_problems(rules, vocabulary, used)
    yield from _model_problems(rules, vocabulary)
    yield from programs.problems(rules)
    figures: list[tuple[KeyPath, str, float]] = [
        *(
            (("thresholds", name), name, value)
            for name, value in book.Rulebook(rules).thresholds.items()
        ),
        *(
            (("gpus", entry, "values", name), f"gpu.{name}", value)
            for entry, gpu in rules.gpus.items()
            for name, value in gpu.values.items()
        ),
    ]
    for path, name, value in figures:
        if not abs(value) < MAX_FIGURE:
            yield path, f"must be a finite number below {MAX_FIGURE:g}"
        elif name not in built_in and name not in used:
            yield path, f"no rule uses this{suggest(name, built_in)}"
    for family, patterns in rules.families.items():
        if not patterns or not all(re.fullmatch(r"\w+\*[\w.]*", each) for each in patterns):
            yield ("families", family), "needs a pattern or more, each a metric name with one *"
    for path, target, known in _links(rules):
        if target is not None and target not in known:
            yield path, f"{target!r} is not defined{suggest(target, known)}"
    parents = {name: [node.parent] for name, node in rules.tree.items() if node.parent}
    yield from _cycles(parents, {name: ("tree", name, "parent") for name in parents})
    likes = {name: [gpu.like] for name, gpu in rules.gpus.items() if gpu.like}
    yield from _cycles(likes, {name: ("gpus", name, "like") for name in likes})
    order = {name: [verdict.before] for name, verdict in rules.verdicts.items() if verdict.before}
    yield from _cycles(order, {name: ("verdicts", name, "before") for name in order})
    for name, node in rules.tree.items():
        if (node.parent is None) != (name == book.ROOT):
            yield ("tree", name), f"every node but {book.ROOT!r} has a parent"
        elif node.weight is None and not node.stall and [name] not in parents.values():
            yield ("tree", name), "a node without children needs a weight or a stall"
    for section, others in (
        ("derived", rules.metrics | rules.thresholds),
        ("thresholds", rules.metrics),
    ):
        for name in getattr(rules, section).keys() & others.keys():
            yield (section, name), "this name is defined in another section"


def _model_problems(rules: RuleFile, vocabulary: Vocabulary) -> Iterator[Problem]:
    """Names that must be the model's own: its inputs, its constants and its mechanisms."""
    for section, known in (("inputs", vocabulary.inputs), ("constants", vocabulary.constants)):
        for name in getattr(rules, section).keys() - set(known):
            yield (section, name), f"the model has no such name{suggest(name, known)}"
    for name, values in rules.constants.items():
        if not all(
            abs(v) < MAX_FIGURE for v in (values if isinstance(values, tuple) else [values])
        ):
            yield ("constants", name), f"must be a finite number below {MAX_FIGURE:g}"
    keys = {
        "units": set(rules.units),
        "groups": _groups(rules),
        "waits": {*rules.waits, *(f"{wait}_queue" for wait in rules.waits)},
    }
    for name, rule in rules.advice.items():
        for key in sorted({key for values in rule.tries for key in values} - rule.let.keys()):
            yield ("advice", name, "tries"), f"{key!r} is not in let{suggest(key, rule.let)}"
        for position, step in enumerate(rule.apply):
            path: KeyPath = ("advice", name, "apply", position)
            if not (signature := vocabulary.mechanisms.get(step.mechanism)):
                hint = suggest(step.mechanism, vocabulary.mechanisms)
                yield path, f"{step.mechanism!r} is not a mechanism{hint}"
                continue
            known = keys[signature.keyed_by] if signature.keyed_by else signature.sizes
            for size in sorted(step.sizes.keys() - set(known)):
                yield path, f"{size!r} is not defined{suggest(size, known)}"
            for size, required in signature.sizes.items():
                if required and size not in step.sizes:
                    yield path, f"{step.mechanism} needs the size {size!r}"


def _groups(rules: RuleFile) -> set[str]:
    return {*rules.units, *(group for unit in rules.units.values() for group in unit.groups)}


def _tagged(value: Any, kind: inspect.Type, path: KeyPath) -> Iterator[tuple[KeyPath, str, Any]]:
    """Every expression, text and pattern, by the tags in the schema."""
    if value is None:
        return
    if isinstance(kind, inspect.Metadata) and kind.extra:
        yield path, kind.extra["is"], value
    elif isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield from _tagged(getattr(value, field.name), field.type, (*path, field.name))
    elif isinstance(kind, inspect.DictType):
        for key, item in value.items():
            yield from _tagged(item, kind.value_type, (*path, key))
    elif isinstance(kind, inspect.ListType):
        for index, item in enumerate(value):
            yield from _tagged(item, kind.item_type, (*path, index))
    elif isinstance(kind, inspect.UnionType):
        fitting = inspect.StructType if isinstance(value, msgspec.Struct) else inspect.Metadata
        for member in kind.types:
            if isinstance(member, fitting):
                yield from _tagged(value, member, path)


def _names(prefix: str, names: Iterable[str]) -> set[str]:
    return {f"{prefix}.{name}" for name in names}


def _visible(rules: RuleFile, vocabulary: Vocabulary) -> tuple[set[str], dict[str, set[str]]]:
    """The names that every expression may use, and those that a section adds."""
    stalls = {node.stall for node in rules.tree.values() if node.stall} | set(rules.stalls)
    everywhere = (
        {*rules.metrics, *rules.thresholds, *rules.derived, *vocabulary.facts[""]}
        | _names("gpu", ["title", *(name for gpu in rules.gpus.values() for name in gpu.values)])
        | _names("stall", stalls)
        | _names("op", rules.opcodes)
        | _names("busy", rules.units)
        | _names("site", rules.sites)
    )
    added = defaultdict(set, {section: set(names) for section, names in vocabulary.facts.items()})
    added["sites"] |= (
        _names("inst", rules.counters) | _names("of", rules.opcodes) | _names("blame", stalls)
    )
    added["advice"] |= {expressions.SCENARIO} | _names("wait", rules.waits)
    added["needs"].add(expressions.SCENARIO)
    for section in ("needs", "shortcuts"):
        added[section] |= {name for name in added["advice"] if name.startswith("now.")}
    for section, names in programs.visible(rules).items():
        added[section] |= names
    return everywhere, added


def _expression_problems(
    rules: RuleFile, vocabulary: Vocabulary, used: set[str]
) -> Iterator[Problem]:
    everywhere, by_section = _visible(rules, vocabulary)
    uses: dict[str, list[str]] = {}
    places: dict[str, KeyPath] = {}
    for path, kind, source in _tagged(rules, inspect.type_info(RuleFile), ()):
        section, entry = str(path[0]), str(path[1])
        try:
            names = _names_in(kind, source)
        except RuleError as error:
            yield path, str(error)
            continue
        used.update(names)
        has_own = section in ("advice", "program_advice")
        local = list(getattr(rules, section)[entry].let) if has_own else []
        if path[2:3] == ("let",):
            local = local[: local.index(str(path[3]))]  # only those above it: no cycles
        known = everywhere | by_section.get(section, set()) | set(local)
        if section == "program_advice" and path[2] in programs.OF_ONE_LAUNCH:
            known = everywhere | by_section["launch_values"]
        for name in names:
            if name not in known:
                yield path, f"{name!r} is not defined here{suggest(name, known)}"
        if section in _DEFINES and path[-1] != "attainable":
            defined = _DEFINES[section].format(entry)
            uses.setdefault(defined, []).extend(names)
            places[defined] = path
    yield from _cycles(uses, places)


def compile_all(rules: RuleFile) -> None:
    """Ahead of their use, for a caller that would otherwise wait."""
    for _, kind, source in _tagged(rules, inspect.type_info(RuleFile), ()):
        _names_in(kind, source)


def _names_in(kind: str, source: Any) -> tuple[str, ...]:
    if kind == "expression":
        return expressions.expression(source).names
    if kind == "text":
        return expressions.text(source).names
    try:
        re.compile(source)
    except (re.error, RecursionError, OverflowError) as error:
        raise RuleError(f"bad regular expression: {error}") from None
    if _NESTED_REPEAT.search(source):
        raise RuleError("a repeated group may hold no repetition or choice: it can match for ever")
    return ()


def _links(rules: RuleFile) -> Iterator[tuple[KeyPath, str | None, Collection[str]]]:
    """Every plain name that must be an entry of some section."""
    targets: dict[tuple[str, str], Collection[str]] = {
        ("gpus", "like"): rules.gpus,
        ("units", "covers"): _groups(rules),
        ("units", "locate"): rules.sites,
        ("waits", "locate"): rules.sites,
        ("needs", "unit"): rules.units,
        ("shortcuts", "of"): rules.needs,
        ("verdicts", "before"): rules.verdicts,
        ("units", "breakdown"): rules.metrics,
        ("tree", "parent"): rules.tree,
        ("tree", "locate"): rules.sites,
        ("stalls", "producers"): rules.opcodes,
        ("stalls", "preceding"): rules.opcodes,
        ("stalls", "queued"): rules.opcodes,
        ("sequences", "holds"): rules.sequences,
        ("sites", "of"): rules.opcodes,
        ("sites", "stall"): rules.stalls,
        ("verdicts", "limiter"): rules.units,
        ("causes", "nodes"): rules.tree,
        ("advice", "cause"): rules.causes,
        ("advice", "locate"): rules.sites,
        ("advice", "yields_to"): rules.causes,
        ("program_advice", "cause"): {*rules.causes, *rules.program_causes},
    }
    for (section, key), known in targets.items():
        for name, entry in getattr(rules, section).items():
            value = getattr(entry, key)
            for target in value if isinstance(value, list | dict) else [value]:
                yield (section, name, key), target, known


def _cycles(uses: dict[str, list[str]], places: dict[str, KeyPath]) -> Iterator[Problem]:
    try:
        order = list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for name in cycle[1:]:  # any of them can be the one that the user changed
            yield places[name], f"a cycle: {' -> '.join(reversed(cycle))}"
        return
    depth: dict[str, int] = {}
    for name in order:
        depth[name] = 1 + max((depth[used] for used in uses.get(name, [])), default=0)
        if depth[name] > MAX_CHAIN:
            yield places[name], f"rests on a chain longer than the limit of {MAX_CHAIN}"
            return
