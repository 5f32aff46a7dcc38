"""The names that the sections about programs may use, and their own checks."""

import re
from collections.abc import Iterator

from ncu_topdown.rulebook.expressions import SCENARIO
from ncu_topdown.rulebook.files import Problem
from ncu_topdown.rulebook.schema import RuleFile

IT, ANYWHERE, PREVIOUS, COUNT = "it", "anywhere", "previous", "count"
OVER_A_STRETCH = ("sum", "max", "min", "head", "tail", "distinct")
OF_ONE_LAUNCH = ("takes", "joins", "flanked_by", "at")  # keys of a rule
# The traits by which Python finds autograd's thread.
PYTORCH, GRADIENT, IN_BACKWARD_CALL, FILL = "pytorch", "gradient", "in_backward_call", "fill"
SET_UP = "set_up"  # the group of kernels that make a program's inputs
COMPILED = "compiled"  # the group of kernels whose source a compiler wrote


def flags(rules: RuleFile) -> set[str]:
    groups = (group for operation in rules.operations.values() for group in operation.groups)
    return {*rules.operations, *groups, *rules.traits}


def visible(rules: RuleFile) -> dict[str, set[str]]:
    """By section, beside the facts and what every expression may use."""
    plain = {*rules.metrics, *rules.derived, *rules.launch_values}
    of_launch = {
        *rules.launch_values,
        *(f"{where}.{name}" for where in (IT, ANYWHERE) for name in flags(rules)),
        *(f"{PREVIOUS}.{name}" for name in plain),
    }
    of_stretch = {
        SCENARIO,
        *(f"{COUNT}.{name}" for name in flags(rules)),
        *(f"{how}.{name}" for how in OVER_A_STRETCH for name in plain),
    }
    return {
        "launch_values": of_launch,
        "kinds": of_launch,
        "program_advice": of_launch | of_stretch,
    }


def problems(rules: RuleFile) -> Iterator[Problem]:
    for name, operation in rules.operations.items():
        if set(re.findall(r"\{[^}]*\}", operation.title)) - {"{type}", "{name}"}:
            yield ("operations", name, "title"), "only {type} and {name} can be filled in"
    for name, trait in rules.traits.items():
        if not (trait.kernel or trait.operator or trait.range or trait.frame):
            yield ("traits", name), "needs a pattern: kernel, operator, range or frame"
