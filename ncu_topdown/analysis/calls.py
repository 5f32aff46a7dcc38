"""The user's functions, and the calls that lead to each instruction."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from ncu_topdown.analysis.code import Program
from ncu_topdown.analysis.places import Place
from ncu_topdown.analysis.spellings import Line
from ncu_topdown.text import definitions

Function = tuple[str, definitions.Definition]  # with its file
Stack = tuple[Line, ...]  # the calls from the outermost on, then the line itself


class Functions:
    """`reached` has those that ran, and those that their source calls."""

    def __init__(self, program: Program, places: Sequence[Place]) -> None:
        self.lines = {f: text for f, text in program.texts.items() if f in program.own_files}
        defined = [(file, each) for file in self.lines for each in program.functions_in(file)]
        self.at_line = {
            (file, line): (file, each)
            for file, each in defined
            for line in range(each.first_line, each.last_line + 1)
        }
        self.stacks = {i: _stack(program, i, places[i]) for i in program.flow.running}
        ran = {line for stack in set(self.stacks.values()) for line in stack}
        self.reached = {self.at_line[line] for line in ran & self.at_line.keys()}
        entry = next(iter(self.stacks.values()), ())
        self.kernel = self.at_line.get(entry[0]) if entry else None
        self._callers: dict[str, set[Function]] = defaultdict(set)
        self._follow_calls(defined)

    def on(self, stack: Stack) -> list[Function]:
        """Below the kernel, the outermost first. Where no calls are recorded, the source
        tells the way to a function that has only one caller."""
        path = [function for function, _ in groupby(filter(None, map(self.at_line.get, stack)))]
        while path and path[0] != self.kernel:
            callers = self._callers[path[0][1].name]
            if len(callers) != 1 or not callers.isdisjoint(path):
                break
            path[:0] = callers
        return [function for function in path if function != self.kernel]

    def possible_callers(self, first: Function, stack: Stack) -> tuple[str, ...]:
        """Of the `first` function `on` a stack, where the report does not say which one it was."""
        if self.at_line.get(stack[0]) == self.kernel:
            return ()
        callers = self._callers[first[1].name]
        return tuple(sorted({each.name for _, each in callers})) if len(callers) > 1 else ()

    def _follow_calls(self, defined: Sequence[Function]) -> None:
        named = defaultdict(list)
        for function in defined:
            named[function[1].name].append(function)
        pending = list(self.reached)
        while pending:
            file, caller = pending.pop()
            body = self.lines[file][caller.first_line - 1 : caller.last_line]
            called = {n for line in body for n in definitions.calls(definitions.code_of(line))}
            for name in (called & named.keys()) - {caller.name}:
                self._callers[name].add((file, caller))
                pending += set(named[name]) - self.reached
                self.reached.update(named[name])


def _stack(program: Program, index: int, place: Place) -> Stack:
    file, line, _ = place
    if not (file and line):
        return ()
    own = [(at.file, at.line) for at in program.own_chain(index)]
    callers = own[own.index((file, line)) + 1 :] if (file, line) in own else own[1:]
    return (*reversed(callers), (file, line))
