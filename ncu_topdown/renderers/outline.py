"""A kernel's time by function and loop, as rows that nest."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ncu_topdown.renderers.escape import printable
from ncu_topdown.result import Kernel, Region
from ncu_topdown.text import formats, names

MAX_DEPTH = 20
MAX_NAME = 40
LEAST_REST = 0.01
NOTE = "Each share includes the functions and loops below it."
_NO_STALL = {"selected": "Issuing", "not_selected": "Ready, but another warp issued"}


class Row(NamedTuple):
    depth: int
    title: str
    share: float
    region: Region | None  # None for a rest
    note: str = ""


def rows(kernel: Kernel, least: float = 0.0) -> list[Row]:
    """Below the kernel itself; parents first, and the heaviest first."""
    regions = kernel.regions
    nested: dict[int, list[list[Row]]] = defaultdict(list)
    for at, region in reversed([*enumerate(regions)][1:]):  # each comes after the one around it
        callers = region.callers
        note = f"called by {', '.join(callers[:3])}{' and more' if callers[3:] else ''}"
        own = Row(0, region.name or "Loop", region.share, region, note if callers else "")
        nested[region.parent or 0].append([own, *_deeper(_inside(region, nested.pop(at, [])))])
    everything = _inside(regions[0], nested[0]) if regions else []
    return _without_lone_rests([row for row in everything if row.share >= least])


def _without_lone_rests(shown: list[Row]) -> list[Row]:
    """A rest that stands right under its parent divides nothing."""
    depths = pairwise([-1, *(row.depth for row in shown)])
    return [row for row, (a, b) in zip(shown, depths, strict=True) if row.region or a >= b]


def _inside(parent: Region, parts: list[list[Row]]) -> list[Row]:
    rest = parent.share - sum(each[0].share for each in parts)
    if not parts or rest < LEAST_REST:
        return _sorted(parts)
    has_functions = any(row.region and row.region.kind == "function" for row, *_ in parts)
    loops = "outside inner loops" if parent.kind == "loop" else "outside loops"
    return [*_sorted(parts), Row(0, "other lines" if has_functions else loops, rest, None)]


def _sorted(branches: list[list[Row]]) -> list[Row]:
    return [row for branch in sorted(branches, key=lambda each: -each[0].share) for row in branch]


def _deeper(inside: list[Row]) -> Iterator[Row]:
    return (row._replace(depth=min(row.depth + 1, MAX_DEPTH)) for row in inside)


def lines(region: Region | None) -> str:
    if not (region and region.file and region.first_line):
        return ""
    last = "" if region.last_line in (None, region.first_line) else f"-{region.last_line}"
    return f"{region.file}:{region.first_line}{last}"


def trips(region: Region | None) -> str:
    return formats.number(region.trips) if region and region.trips else ""


def stall(kernel: Kernel, reason: str | None) -> str:
    """In the tree's words, with Nsight Compute's name to search for."""
    if not reason:
        return ""
    titles = (node.title for node in kernel.tree.walk() if node.id == reason)
    title = _NO_STALL.get(reason) or next(titles, None)
    return f"{title} ({reason})" if title else reason


def text(kernel: Kernel, least: float, most: int) -> str:
    """For the terminal, and for a code block."""
    table = [("Function or loop", "Time", "Lines", "Trips", "Main stall")]
    every = rows(kernel, least)
    # No row is lighter than one inside it, so each keeps its parent.
    heaviest = sorted(range(len(every)), key=lambda at: (-every[at].share, every[at].depth))[:most]
    chosen = _without_lone_rests([every[at] for at in sorted(heaviest)])
    for row in chosen:
        title = "  " * row.depth + names.shorten(printable(row.title), MAX_NAME)
        where = names.shorten(printable(lines(row.region)), MAX_NAME)
        reason = printable(row.region.stall or "") if row.region else ""
        table.append((title, formats.percent(row.share), where, trips(row.region), reason))
    if not table[1:]:
        return ""
    a, b, c, d, _ = (max(map(len, column)) for column in zip(*table, strict=True))
    shown = [
        f"{title:{a}}  {share:>{b}}  {where:{c}}  {count:>{d}}  {reason}".rstrip()
        for title, share, where, count, reason in table
    ]
    left_out = len(kernel.regions[1:]) - sum(bool(row.region) for row in chosen)
    return "\n".join([*shown, f"and {left_out:,} more"] if left_out > 0 else shown)


def in_a_line(kernel: Kernel) -> str:
    """For one cell of a spreadsheet."""

    def told(region: Region) -> str:
        count = trips(region) and f"{trips(region)} trips"
        facts = filter(None, [formats.percent(region.share), count, region.stall])
        return f"{region.name or f'loop {lines(region)}'.strip()} ({', '.join(facts)})"

    return "; ".join(map(told, kernel.regions[1:]))
