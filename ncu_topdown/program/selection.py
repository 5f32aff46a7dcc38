"""Choose launches or kernels by NVTX range, by name and by label."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ncu_topdown.analysis import ranges
from ncu_topdown.errors import InputError
from ncu_topdown.launch import Launch
from ncu_topdown.program import grouping
from ncu_topdown.program.identity import Known, of_kernel
from ncu_topdown.result import Kernel
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.text import names
from ncu_topdown.text.paths import without_folders

MAX_LISTED = 20
_InRanges = TypeVar("_InRanges", Launch, Kernel)


def of_launches(
    launches: Sequence[Launch], book: Rulebook, kernel: str | None, nvtx: str | None
) -> tuple[list[grouping.Group], list[grouping.Group]]:
    """The chosen kernels, and those of the range that `--kernel` leaves out."""
    inside = _in_range(launches, nvtx)
    groups = grouping.group(inside, book)
    if kernel is None:
        return groups, []
    if by_label := _by_label([each.known for each in groups], kernel):
        chosen = [groups[index] for index in by_label]
    else:  # grouped again, since fewer kernels need shorter labels
        chosen = grouping.group([each for each in inside if _is_named(each, kernel)], book)
    kept = {id(each) for group in chosen for each in group.launches}
    return chosen, [each for each in groups if id(each.launches[0]) not in kept]


def of_kernels(kernels: Sequence[Kernel], kernel: str | None, nvtx: str | None) -> list[Kernel]:
    inside = _in_range(kernels, nvtx)
    if kernel is None:
        return inside
    by_label = _by_label(list(map(of_kernel, inside)), kernel)
    return [inside[i] for i in by_label] or [each for each in inside if _is_named(each, kernel)]


def listing(items: Iterable[str]) -> str:
    found = [names.shorten(item, 140) for item in sorted(set(items))]
    more = [f"and {len(found) - MAX_LISTED} more"] if len(found) > MAX_LISTED else []
    return "".join(f"\n  {item}" for item in [*found[:MAX_LISTED], *more])


def is_in_range(item: Launch | Kernel, nvtx: str | None) -> bool:
    if nvtx is None:
        return True
    found = {*item.nvtx, *map(ranges.name_of, item.nvtx)}
    return nvtx in found or nvtx in map(without_folders, found)


def _in_range(items: Sequence[_InRanges], nvtx: str | None) -> list[_InRanges]:
    chosen = [each for each in items if is_in_range(each, nvtx)]
    if not chosen:
        own = [name for each in items for name in ranges.own(each.nvtx)]
        every = (ranges.name_of(name) for each in items for name in each.nvtx)
        known = listing(map(without_folders, own or every))
        hint = f"the ranges are:{known}" if known else "there are none; record with --nvtx"
        raise InputError(f"no launch is in the NVTX range {nvtx!r}; {hint}")
    return chosen


def _by_label(kernels: Sequence[Known], wanted: str) -> list[int]:
    """The kernels that `wanted` means as a label, or a part of one; none where it means names."""
    whole = [index for index, each in enumerate(kernels) if each.label == wanted]
    if whole and (wanted.endswith("]") or not _is_pattern(wanted)):
        return whole
    if _is_pattern(wanted) and any(_is_named(each, wanted) for each in kernels):
        return []
    pattern = _compile(wanted)
    if found := whole or [i for i, each in enumerate(kernels) if pattern.search(each.label)]:
        return found
    available = listing(each.label for each in kernels)
    raise InputError(f"no kernel matches {wanted!r}; the kernels are:{available}")


def _is_named(kernel: Known | Launch | Kernel, wanted: str) -> bool:
    demangled = without_folders(kernel.demangled_name)
    spellings = kernel.name, kernel.demangled_name, demangled, names.canonical(demangled)
    return any(map(_compile(wanted).search, spellings))


def _is_pattern(wanted: str) -> bool:
    try:
        return bool(_compile(wanted))
    except InputError:
        return False


def _compile(wanted: str) -> re.Pattern[str]:
    try:
        return re.compile(wanted)
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"{wanted!r} is not a regular expression: {error}") from None
