"""A rule's text without a kernel to fill it in, as `explain` and the rule reference show it."""

import ast
import re
from collections.abc import Iterator

from ncu_topdown.rulebook.expressions import text

ANY_VALUE = "N"
_REST_OF_SENTENCE = re.compile(r".*?(\.(?=\s|$)|$)", re.DOTALL)


def without_values(prose: str) -> str:
    """A choice of sentences shows them all, and a choice of words the last, which is the general
    case. It is built from the end, since a choice of openings shares the rest of its sentence."""
    rest = ""
    for literal, field, _ in reversed(text(prose).parts):
        choices = list(_choices(ast.parse(field.source, mode="eval").body)) if field else [""]
        openings = [each for each in choices if each != ANY_VALUE and each.lstrip()[:1].isupper()]
        rest = literal + (_either(openings, rest) if openings else choices[-1] + rest)
    return rest.strip()


def _either(openings: list[str], rest: str) -> str:
    is_whole = all(each.endswith(".") for each in openings)
    ending = "" if is_whole or not (found := _REST_OF_SENTENCE.match(rest)) else found[0]
    first, *others = (each if each.endswith(".") else each + ending for each in openings)
    others = [each if each.startswith("Or ") else f"Or: {each.lstrip()}" for each in others]
    return " ".join([first, *others]) + rest.removeprefix(ending)


def _choices(node: ast.expr) -> Iterator[str]:
    match node:
        case ast.Constant(value=str() as words):
            yield words
        case ast.IfExp(body=yes, orelse=no):
            yield from _choices(yes)
            yield from _choices(no)
        case ast.Call(func=ast.Name(id="first"), args=[*_, fallback]):
            yield from _choices(fallback)
        case _:
            yield ANY_VALUE
