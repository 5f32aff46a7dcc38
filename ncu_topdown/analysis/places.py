"""Give each instruction the line of the user's source that they would change."""

import re
from functools import cache

from ncu_topdown.analysis.code import Program
from ncu_topdown.analysis.spellings import CALL_REACH, MAX_TEXT, Spellings
from ncu_topdown.launch import CallSite
from ncu_topdown.sass import patterns, payload
from ncu_topdown.text import definitions

MAX_WRAPPER_LINES = 20
_INLINE_PTX = re.compile(r"\b(asm|__asm__)\b")
_CONTROL = re.compile(r"\b(for|while|if|__global__)\b(?!\s+constexpr)")
_INDEXING = re.compile(r"\+|\[(?!\s*\d*\s*\])")

Place = tuple[str | None, int | None, int | None]  # file, line, and without those the instruction


class Placer:
    def __init__(self, program: Program) -> None:
        self.program, self._spellings = program, Spellings(program)
        self._only_passes_on = cache(self._passes_on)

    def places(self) -> list[Place]:
        places = self._by_line()
        for fork in self.program.slow_math.forks:
            if spelled := self._spelling(places[fork.short[0]], fork.entry.spelled):
                for index in (*fork.test, *fork.short, *fork.long):
                    places[index] = spelled
        executed = self.program.executed or [1.0] * len(places)
        for body, calling in patterns.subroutines(self.program.flow).items():
            caller = places[max(calling, key=executed.__getitem__)]
            if caller[1] and self.program.is_compilers(body):
                places[body.start : body.stop] = [caller] * len(body)
        return places

    def _by_line(self) -> list[Place]:
        """A library's instruction without a caller goes to a line that spells such a call or,
        failing that, to the user's line before it."""
        program, places = self.program, list[Place]()
        before: Place | None = None
        latest: dict[str | None, int] = {}
        for index, line in enumerate(program.lines):
            place: Place = (line.file, line.line, None) if line.line else (None, None, index)
            if own := self._own(index):
                place = (own.file, own.line, None)
                if own.file.endswith(".py") and "tensor" in program.code[index].classes:
                    # Triton gives some of a product's instructions the line of an operand's load.
                    place = self._call(index, {own.file: own.line}) or place
                if program.flow.ran(index):
                    before, latest[own.file] = place, own.line
            elif line.library:
                after = latest | self._operand_lines(index, places) if latest else {}
                if called := self._call(index, after):
                    latest[called[0]] = called[1] or 0
                place = called or before or place
            places.append(place)
        return places

    def _own(self, index: int) -> CallSite | None:
        """The user's innermost line that does more than pass its arguments on."""
        own = self.program.own_chain(index)
        is_access = "memory" in self.program.code[index].classes
        inner = (at for at in own[:-1] if not self._only_passes_on(at, is_access))
        return next(inner, own[-1] if own else None)

    def _passes_on(self, at: CallSite, is_access: bool) -> bool:
        """As a class's implicit copy does, and a short, straight function that wraps inline PTX.
        So does one that makes a memory access but works out no address."""
        if at.file not in self.program.sources or at.file.endswith(".py"):
            return False
        if not (around := self.program.function_at(at)):
            return True
        lines = self.program.texts[at.file][around.first_line - 1 : around.last_line]
        if len(lines) > MAX_WRAPPER_LINES:
            return False
        body = " ".join(definitions.code_of(text[:MAX_TEXT]) for text in lines)
        wraps = bool(_INLINE_PTX.search(body)) or (is_access and not _INDEXING.search(body))
        return wraps and not _CONTROL.search(body)

    def _operand_lines(self, index: int, places: list[Place]) -> dict[str | None, int]:
        """In each file, the last line that made one of its operands."""
        flow = self.program.flow
        makers = flow.producers(index, payload.data_registers(flow.code[index]))
        made = (places[each][:2] for each in makers if each < index)
        return dict(sorted(((file, line) for file, line in made if line), key=lambda at: at[1]))

    def _call(self, index: int, after: dict[str | None, int]) -> Place | None:
        found = self._spellings.call(index, after)
        return found and (*found, None)

    def _spelling(self, place: Place, pattern: str | None) -> Place | None:
        """The paths that the compiler makes for a 64-bit division inherit some earlier line, often
        a loop's header. They go to the function's next line that spells the operation."""
        file, first, _ = place
        if not pattern or not first:
            return None
        following = self.program.texts.get(file or "", [])[first - 1 :][:CALL_REACH]
        for number, text in enumerate(following):
            if re.search(pattern, definitions.code_of(text[:MAX_TEXT])):
                return file, first + number, None
            if text.startswith("}"):
                break
        return None
