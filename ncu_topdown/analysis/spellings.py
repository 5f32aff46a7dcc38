"""Guess the user's line behind a library's instruction, where no inlined calls are recorded.

That is so for Triton 3.6, for ranges, and for toolkits before CUDA 11.2.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ncu_topdown.analysis.code import Program
from ncu_topdown.text import definitions

MAX_TEXT = 240
CALL_REACH = 30  # lines

Line = tuple[str, int]


class Spellings:
    def __init__(self, program: Program) -> None:
        self._program = program

    def call(self, index: int, after: Mapping[str | None, int]) -> Line | None:
        """The line that spells its call, nearest to the one in `after` that made its operands."""

        def rank(at: Line) -> tuple[bool, bool, int, Line]:
            gap = at[1] - after[at[0]]  # operands are computed first
            return at not in self._running, gap < 0, abs(gap), at

        near = (
            (file, line)
            for file, line in self._by_name(index) or self._by_opcode(index)
            if file in after
            if abs(line - after[file]) <= CALL_REACH or (file, line) in self._running
        )
        return min(near, key=rank, default=None)

    def _by_name(self, index: int) -> list[Line]:
        """Triton's helpers carry their operation's name, as `_sum_combine` does that of `sum`.
        A product's instruction may only have inherited such a line."""
        program = self._program
        helpers = (at for at in program.chains[index] if at.library and at.file.endswith(".py"))
        if "tensor" in program.code[index].classes:
            return []
        names = (function.name for function in map(program.function_at, helpers) if function)
        lines = (self._calling.get(word, ()) for name in names for word in name.split("_"))
        return [line for each in lines for line in each if line in self._running]

    def _by_opcode(self, index: int) -> list[Line]:
        classes = self._program.code[index].classes
        return [line for name in classes & self._spelling.keys() for line in self._spelling[name]]

    @cached_property
    def _calling(self) -> dict[str, list[Line]]:
        found = defaultdict(list)
        for line, code in self._code:
            for name in definitions.calls(code):
                found[name].append(line)
        return found

    @cached_property
    def _spelling(self) -> dict[str, list[Line]]:
        return {
            name: [line for line, code in self._code if re.search(pattern, code)]
            for name, pattern in self._program.book.rules.calls.items()
        }

    @cached_property
    def _code(self) -> list[tuple[Line, str]]:
        texts = self._program.texts
        return [
            ((file, number), definitions.code_of(text[:MAX_TEXT]))
            for file in texts.keys() & self._program.own_files
            for number, text in enumerate(texts[file], 1)
        ]

    @cached_property
    def _running(self) -> set[Line]:
        """The lines of functions that ran. A helper may stand far from its call, and another
        kernel's lines near it."""
        program = self._program
        ran = {(at.file, at.line) for index in program.flow.running for at in program.chains[index]}
        spans = (
            [(file, number) for number in range(each.first_line, each.last_line + 1)]
            for file in program.texts.keys() & program.own_files
            for each in program.functions_in(file)
        )
        return {line for span in spans if not ran.isdisjoint(span) for line in span}
