"""Give inlined instructions their own line, and the calls that lead there.

`ncu_report` gives one line, that of the first row at an address. Where a call starts, this is the
caller's and not the instruction's own, so it scatters a function over both.
"""

import posixpath
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

from ncu_topdown.launch import INSTRUCTION_BYTES, CallSite, CodeLine
from ncu_topdown.readers import container, line_tables
from ncu_topdown.readers.binaries import Binary
from ncu_topdown.readers.hosts import MAX_LINE

Chain = tuple[CallSite, ...]


def with_callers(
    lines: Sequence[CodeLine], report: Path, symbol: str, files: Iterable[str]
) -> tuple[CodeLine, ...]:
    """`files` are the report's own spellings of paths."""
    rows = _rows(report, symbol)
    if not any(row.chain[1:] for row in rows):
        return tuple(lines)
    spelled = {_plain(file): file for file in (*files, *(at.file for at in lines if at.file))}
    offsets = [row.offset for row in rows]

    @cache
    def chains(end: int) -> list[Chain]:
        """Those of the rows at one offset, which end before this position."""
        alike = rows[bisect_left(offsets, offsets[end - 1]) : end] if end else []
        return [
            tuple(replace(at, file=spelled.get(_plain(at.file), at.file)) for at in row.chain)
            for row in alike
            if row.chain
        ]

    found: list[CodeLine] = []
    for run in _runs(lines):
        tabled = [chains(bisect_right(offsets, line.address - run[0].address)) for line in run]
        # A report does not say where the kernel starts. Its own lines show which run does.
        found += map(_inlined, run, tabled) if all(map(_agrees, run, tabled)) else run
    return tuple(found)


def _rows(report: Path, symbol: str) -> list[line_tables.Row]:
    blocks = container.inspect(report).blocks
    binaries = (data for block in blocks for _, data in container.modules(report, block))
    try:
        return next(filter(None, (line_tables.rows(Binary(each), symbol) for each in binaries)), [])
    except Exception:  # pyelftools has no one error for a damaged file
        return []


def _runs(lines: Sequence[CodeLine]) -> Iterator[list[CodeLine]]:
    """Of adjacent instructions. Functions that were compiled apart lie apart."""
    runs = groupby(enumerate(lines), lambda each: each[1].address - each[0] * INSTRUCTION_BYTES)
    return ([line for _, line in run] for _, run in runs)


def _agrees(line: CodeLine, chains: Sequence[Chain]) -> bool:
    known = {(at.file, at.line) for chain in chains for at in chain}
    return not (known and line.line) or (line.file, line.line) in known


def _inlined(line: CodeLine, chains: Sequence[Chain]) -> CodeLine:
    chain = [at for at in chains[-1] if 0 < at.line <= MAX_LINE] if chains else []
    if not chain:
        return line
    return replace(line, file=chain[0].file, line=chain[0].line, callers=tuple(chain[1:]))


def _plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
