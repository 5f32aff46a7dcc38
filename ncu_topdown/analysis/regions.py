"""The tree of a kernel's functions and loops, each with its share of the time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import takewhile
from typing import NamedTuple

from ncu_topdown.analysis.calls import Function, Functions, Stack
from ncu_topdown.analysis.code import Program
from ncu_topdown.analysis.spellings import Line
from ncu_topdown.result import Region
from ncu_topdown.sass import patterns

LEAST_SHARE = 0.01
MAX_REGIONS = 80
_HEADER = re.compile(r"\s*(for|while)\b(?!.*\);\s*$)")  # but not the end of a do loop


class _Call(NamedTuple):
    function: Function
    possible_callers: tuple[str, ...]


_Path = tuple[_Call | int, ...]  # from the kernel down; a loop goes by its position


def build(name: str, program: Program, functions: Functions) -> tuple[Region, ...]:
    """The kernel first, and each region before those inside it, the heavier first."""
    if not program.executed:
        return ()
    tree = _Tree(program, functions)
    members = tree.members()
    shares = {path: program.share_of(inside) for path, inside in members.items()} | {(): 1.0}
    ranked = sorted(members, key=lambda path: (-round(shares[path], 4), len(path)))[:MAX_REGIONS]
    ranks = {path: rank for rank, path in enumerate(ranked) if shares[path] >= LEAST_SHARE}
    paths = sorted(ranks, key=lambda path: [ranks[each] for each in _prefixes(path)])

    def region(path: _Path) -> Region:
        last = path[-1] if path else None
        file, first_line, last_line = tree.span(last, members[path])
        trips = program.trips(program.loops[last]) if isinstance(last, int) else None
        return Region(
            kind="loop" if isinstance(last, int) else "function",
            name=last.function[1].name if isinstance(last, _Call) else "" if path else name,
            share=round(shares[path], 4),
            parent=paths.index(path[:-1]) if path else None,
            file=file,
            first_line=first_line,
            last_line=last_line,
            instructions=sum((program.executed or [])[index] for index in members[path]),
            trips=trips and round(trips, 1),
            stall=program.main_stall(members[path]),
            callers=last.possible_callers if isinstance(last, _Call) else (),
        )

    return tuple(map(region, paths))


class _Tree:
    def __init__(self, program: Program, functions: Functions) -> None:
        self._program, self._functions, self._stacks = program, functions, functions.stacks
        self._calls = cache(self._calls_on)
        # A loop is written where its branch is.
        self._homes = [self._stacks[loop.latches[0]] for loop in program.loops]
        self._loops: list[_Path] = []
        for at, loop in enumerate(program.loops):  # the outer ones come first
            self._loops.append((*self._path(loop.parent, self._homes[at]), at))

    def members(self) -> dict[_Path, list[int]]:
        """The instructions of each region, with those of the regions inside it."""
        paths, found = self._paths(), defaultdict[_Path, list[int]](list)
        for index, path in paths.items():
            for each in _prefixes(path):
                found[each].append(index)
        return found

    def _paths(self) -> dict[int, _Path]:
        """A function that is not inlined lies in the regions that hold all of its calls."""
        program, path = self._program, cache(self._path)
        paths = {i: path(program.loop_of.get(i), stack) for i, stack in self._stacks.items()}
        for body, calls in patterns.subroutines(program.flow).items():
            around = reduce(_common, [paths[call] for call in calls])
            is_compilers = program.is_compilers(body)
            for index in paths.keys() & body:
                own = () if is_compilers else paths[index]
                paths[index] = (*around, *(each for each in own if each not in around))
        return paths

    def span(
        self, region: _Call | int | None, members: Sequence[int]
    ) -> tuple[str | None, int | None, int | None]:
        """Its file, and its first and last line. `None` is the kernel."""
        function = region.function if isinstance(region, _Call) else self._functions.kernel
        if function and not isinstance(region, int):
            return function[0], function[1].first_line, function[1].last_line
        home = self._homes[region] if isinstance(region, int) else self._stacks[members[0]][:1]
        if not (lines := self._lines_beside(home, members)):
            return None, None, None
        first = min(lines)
        if isinstance(region, int):
            # Compilers work out some earlier values again inside a loop, under their first lines.
            latches = self._lines_beside(home, self._program.loops[region].latches)
            first = min(
                (line for line in latches if self._is_header((home[-1][0], line))), default=first
            )
        return home[-1][0], first, max(lines)

    def _path(self, loop: int | None, stack: Stack) -> _Path:
        if loop is None:
            return self._calls(stack)
        calls = self._calls(stack)
        return (*self._loops[loop], *calls[len(_common(calls, self._calls(self._homes[loop]))) :])

    def _calls_on(self, stack: Stack) -> tuple[_Call, ...]:
        path = self._functions.on(stack)
        callers = self._functions.possible_callers(path[0], stack) if path else ()
        return tuple(_Call(each, () if at else callers) for at, each in enumerate(path))

    def _lines_beside(self, home: Stack, indices: Sequence[int]) -> list[int]:
        """Those through which instructions run in one call of one function."""
        depth, at_line = len(home) - 1, self._functions.at_line
        stacks = {self._stacks[index] for index in indices} if home else ()
        lines = (each[depth] for each in stacks if each[depth:] and each[:depth] == home[:depth])
        return [
            line
            for file, line in lines
            if file == home[-1][0] and at_line.get((file, line)) == at_line.get(home[-1])
        ]

    def _is_header(self, at: Line) -> bool:
        return any(map(_HEADER.match, self._program.texts.get(at[0], [])[at[1] - 1 : at[1]]))


def _prefixes(path: _Path) -> Iterator[_Path]:
    return (path[:length] for length in range(len(path) + 1))


def _common(first: _Path, second: _Path) -> _Path:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return tuple(each for each, _ in alike)
