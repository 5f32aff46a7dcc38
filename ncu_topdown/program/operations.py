"""What a library's kernel does, by its name. The name of a user's kernel says nothing."""

import re
from functools import lru_cache

from ncu_topdown.analysis import vendors
from ncu_topdown.analysis.host import Operation
from ncu_topdown.launch import Launch
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.programs import GRADIENT

MAX_NAME = 2000  # characters that the patterns see


def of_launch(launch: Launch, book: Rulebook) -> Operation | None:
    """None for the user's own. A library's that no pattern knows has no title."""
    return _of_name(launch.demangled_name, book) if vendors.of_launch(launch, book) else None


@lru_cache(4096)
def _of_name(demangled: str, book: Rulebook) -> Operation:
    name, rules = demangled[:MAX_NAME], book.rules
    traits = [
        key for key, each in rules.traits.items() if each.kernel and re.search(each.kernel, name)
    ]
    data_type = next(filter(None, (rules.traits[key].label for key in traits)), "")
    for key, rule in rules.operations.items():
        if match := re.search(rule.kernel, name):
            word, alignment = (match.groupdict().get(each) or "" for each in ("name", "alignment"))
            parts = (
                [each[1] for each in re.finditer(rule.parts, word) if each.lastindex]
                if rule.parts
                else []
            )
            word = ", ".join(parts) or "copy" if rule.parts else _as_words(word)
            title = rule.title.replace("{type}", data_type).replace("{name}", word)
            if GRADIENT in traits and "backward" not in title:
                title += ", backward"
            return Operation(
                title=" ".join(title.split()),
                flags=frozenset([key, *rule.groups, *traits]),
                operators=tuple(parts),
                alignment=int(alignment) if re.fullmatch(r"[0-9]{1,4}", alignment) else None,
            )
    return Operation("", frozenset(traits), (), None)


def _as_words(identifier: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", identifier).lower()
