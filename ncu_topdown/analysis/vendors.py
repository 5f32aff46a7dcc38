"""Whose kernel a launch runs: a library's, by its name or by who launched it, or the user's."""

import re

from ncu_topdown.analysis import ranges
from ncu_topdown.launch import Launch
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.schema import Vendor


def of_launch(launch: Launch, book: Rulebook) -> str | None:
    """The name counts first, since libraries call each other."""
    return book.vendor_of(launch.demangled_name) or _by_caller(launch, book)


def _by_caller(launch: Launch, book: Rulebook) -> str | None:
    binaries, operator = {each.module for each in launch.stack}, _built_in_operator(launch)

    def launched(vendor: Vendor) -> bool:
        if vendor.binary and any(re.search(vendor.binary, each) for each in binaries):
            return True
        return bool(vendor.operator and re.search(vendor.operator, operator))

    vendors = book.rules.vendors.items()
    return next((n for n, each in vendors if isinstance(each, Vendor) and launched(each)), None)


def _built_in_operator(launch: Launch) -> str:
    """The innermost, unless the user may have put their own code behind it: a tensor subclass
    does, and so does a Triton kernel, which has no C++ signature."""
    is_compiled = "(" in launch.demangled_name or launch.demangled_name.startswith("_Z")
    if not is_compiled or any(each.function == "__torch_dispatch__" for each in launch.stack):
        return ""
    return next((each.name for each in reversed(ranges.operators(launch.nvtx))), "")
