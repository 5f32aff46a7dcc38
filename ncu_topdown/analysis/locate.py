"""Turn weights on instructions into source lines, or into instructions where there are no lines."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from ncu_topdown.analysis.code import Program
from ncu_topdown.analysis.facts.measured import Facts
from ncu_topdown.analysis.places import Place, Placer
from ncu_topdown.analysis.spellings import MAX_TEXT
from ncu_topdown.launch import CallSite
from ncu_topdown.result import Location, SassLine, SourceLine
from ncu_topdown.text.names import shorten
from ncu_topdown.text.paths import without_homes

MAX_LOCATIONS = 3
LEAST_SHARE = 0.05
LEAST_CALL_SHARE = 0.2  # of a line's weight, for one of its callers to be named
HOT_LINE_SHARE = 0.01
MAX_HOT_LINES = 12
CONTEXT_LINES = 2
MAX_SASS_LINES = 12

Key = tuple[str | None, int | None]


def key_of(at: Location) -> Key:
    """What two locations of one line share, or of one instruction where there are no lines."""
    return at.file, at.line or at.offset


class Locator:
    """Without code, every answer is empty."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._lines = _Lines(facts.program) if facts.program else None

    def of_sites(self, names: Iterable[str]) -> tuple[Location, ...]:
        """The first site's heaviest lines, then the heaviest line of each further site."""
        if not self._lines:
            return ()
        found: dict[Key, Location] = {}
        for name in names:
            site = self._facts.book.rules.sites[name]
            ranked = self._lines.rank(self._facts.site(name) or {}, site.role, site.stall)
            for location in ranked[: 1 if found else None]:
                found.setdefault(key_of(location), location)
        return tuple(found.values())

    def of_stall(self, reason: str) -> tuple[Location, ...]:
        if not self._lines:
            return ()
        return self._lines.rank(self._lines.program.blame(reason).samples, "", reason)

    def hottest(self) -> tuple[Location, ...]:
        return self._lines.rank(self._lines.program.heat, "", None) if self._lines else ()

    def heat_of(self, locations: Sequence[Location]) -> float:
        """Their lines' share of the samples."""
        if not self._lines:
            return 0.0
        program, offsets = self._lines.program, {each.offset for each in locations}
        named = {place for i, place in enumerate(self.places) if program.offset(i) in offsets}
        return program.share_of([i for i in program.heat if self.places[i] in named])

    @property
    def places(self) -> Sequence[Place]:
        """Where each instruction stands in the user's source."""
        return self._lines.places if self._lines else ()

    def hot_source(self, also: Iterable[Location]) -> tuple[SourceLine, ...]:
        return self._lines.listing(also) if self._lines else ()


class _Lines:
    def __init__(self, program: Program) -> None:
        self.program, self._texts = program, program.texts

    @cached_property
    def places(self) -> list[Place]:
        return Placer(self.program).places()

    def rank(
        self, weights: Mapping[int, float], role: str, stall: str | None
    ) -> tuple[Location, ...]:
        groups = self._group(weights)
        if not (total := sum(weights.values())):
            return ()
        ranked = sorted(groups, key=lambda place: -sum(groups[place].values()))
        locations: list[Location] = []
        for place in ranked[:MAX_LOCATIONS]:
            share = sum(groups[place].values()) / total
            if locations and share < LEAST_SHARE:
                break
            index = max(groups[place], key=groups[place].__getitem__)
            line = self.program.lines[index]
            waiter = self.program.blame(stall).waiter.get(index, index) if stall else index
            waited = self.places[waiter]
            is_known = CallSite(place[0] or "", place[1] or 0) in line.callers
            inlined = is_known or (line.library and line.file != place[0])
            locations.append(
                Location(
                    file=place[0],
                    line=place[1],
                    share=round(share, 4),
                    text=self._text(place).strip() or None,
                    sass=self.program.sass(index) if self.program.is_disassembled else None,
                    offset=self.program.offset(index),
                    role=role,
                    library=line.library and not inlined,
                    inlined_from=f"{line.file}:{line.line}" if inlined else None,
                    waited_at=waited[1] if waited != place and waited[0] == place[0] else None,
                    url=self._url(place),
                    called_from=self._called_from(groups[place]),
                )
            )
        return tuple(locations)

    def _called_from(self, weights: Mapping[int, float]) -> tuple[str, ...]:
        """The inlined calls that carry a line's weight."""
        by_call: dict[CallSite, float] = defaultdict(float)
        for index, weight in weights.items():
            if call := self._call_of(index):
                by_call[call] += weight
        least = LEAST_CALL_SHARE * sum(weights.values())
        ranked = sorted(by_call, key=lambda call: -by_call[call])[:MAX_LOCATIONS]
        return tuple(f"{call.file}:{call.line}" for call in ranked if by_call[call] >= least)

    def _call_of(self, index: int) -> CallSite | None:
        """The user's line that calls the function in which an instruction is placed."""
        own = self.program.own_chain(index)
        calls = (call for at, call in pairwise(own) if (at.file, at.line) == self.places[index][:2])
        return next(calls, None)

    def listing(self, also: Iterable[Location]) -> tuple[SourceLine, ...]:
        """The hottest lines and those that findings name, in order, with a little context."""
        program = self.program
        total = program.total_samples or 1.0
        groups = self._group(dict.fromkeys(program.members(()), 0.0) | program.heat)
        heat = {place: sum(group.values()) / total for place, group in groups.items()}
        hot = sorted((p for p in heat if heat[p] >= HOT_LINE_SHARE), key=lambda p: -heat[p])
        offsets = {location.offset for location in also}
        named = [place for i, place in enumerate(self.places) if self.program.offset(i) in offsets]
        shown = {*hot[:MAX_HOT_LINES], *named}
        for file, line, _ in list(shown):
            if line and file in self._texts:
                last = min(line + CONTEXT_LINES, len(self._texts[file]))
                shown |= {(file, n, None) for n in range(max(1, line - CONTEXT_LINES), last + 1)}
        return tuple(
            self._source_line(place, groups.get(place, {}), total)
            for place in sorted(shown, key=lambda p: (p[0] or "", p[1] or 0, p[2] or 0))
        )

    def _source_line(self, place: Place, heat: Mapping[int, float], total: float) -> SourceLine:
        program = self.program
        hottest = sorted(sorted(heat, key=lambda index: -heat[index])[:MAX_SASS_LINES])
        return SourceLine(
            file=place[0],
            line=place[1],
            text=self._text(place) if place[0] in self._texts else None,
            share=round(min(sum(heat.values()) / total, 1.0), 4),
            stall=program.main_stall(heat),
            library=any(
                program.lines[i].library and program.lines[i].file == place[0] for i in heat
            ),
            sass=tuple(
                SassLine(
                    offset=self.program.offset(index),
                    text=self.program.sass(index),
                    share=round(heat[index] / total, 4),
                    executed=program.executed[index] if program.executed else None,
                )
                for index in hottest
            ),
            url=self._url(place),
        )

    def _group(self, weights: Mapping[int, float]) -> dict[Place, dict[int, float]]:
        groups: dict[Place, dict[int, float]] = defaultdict(dict)
        for index in sorted(weights):
            groups[self.places[index]][index] = weights[index]
        return groups

    def _text(self, place: Place) -> str:
        lines, number = self._texts.get(place[0] or "", []), place[1] or 0
        text = lines[number - 1].rstrip() if 0 < number <= len(lines) else ""
        return shorten(without_homes(text), MAX_TEXT)

    def _url(self, place: Place) -> str | None:
        link = self.program.links.get(place[0] or "")
        return f"{link}#L{place[1]}" if link else None
