"""A kernel's source as the page lays it out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape

from ncu_topdown.renderers import highlight, words
from ncu_topdown.renderers.escape import printable
from ncu_topdown.result import Kernel, Listed, ListedFile, ListedLine, SourceLine
from ncu_topdown.text import formats

LEAST_FOLDED = 12  # lines
LEAST_SHOWN = 0.0005  # a smaller share would read 0.0%
_INSTRUCTION = '<tr{}><td class="n">{}</td><td class="n">{}</td><td>{:#06x}</td><td>{}</td></tr>'


class Link(NamedTuple):
    text: str
    anchor: str  # within the kernel; empty where there is nothing to link to


class Row(NamedTuple):
    number: int
    anchor: str
    code: Markup
    share: str
    heat: float  # against the hottest line
    follows_gap: bool
    fixes: list[Link]
    waits: list[Link]
    line: ListedLine


class Run(NamedTuple):
    """Lines in a row. Those outside the kernel's functions are folded."""

    folded: bool
    rows: list[Row]


def files(kernel: Kernel) -> Sequence[ListedFile]:
    """The whole source where the result carries it, and otherwise the hot lines."""
    source = kernel.source
    if isinstance(source, Listed) and source.files:
        return source.files
    located = (line for line in source if line.file and line.line)
    return [
        _hot_file(name or "", list(lines)) for name, lines in groupby(located, lambda x: x.file)
    ]


def _hot_file(name: str, lines: Sequence[SourceLine]) -> ListedFile:
    listed = {
        each.line or 0: ListedLine(
            text=each.text, share=each.share, stall=each.stall, sass=each.sass, url=each.url
        )
        for each in lines
    }
    return ListedFile(name=name, library=any(each.library for each in lines), lines=listed)


def loose_instructions(kernel: Kernel) -> list[Row]:
    """The hot instructions that have no line."""
    rows = []
    for each in kernel.source:
        if not each.line and each.sass:
            line = ListedLine(text=None, share=each.share, stall=each.stall, sass=each.sass)
            rows.append(_row(0, f"o{each.sass[0].offset}", Markup(), line, _hottest(kernel)))
    return rows


def anchor(kernel: Kernel, file: str | None, line: int | None, offset: int | None = None) -> str:
    """Of a line or a loose instruction, within its kernel. Empty if that is not listed."""
    if not line:
        loose = {each.sass[0].offset for each in kernel.source if not each.line and each.sass}
        return f"o{offset}" if offset in loose else ""
    listed = (
        at for at, each in enumerate(files(kernel)) if each.name == file and line in each.lines
    )
    return next((f"s{at}-{line}" for at in listed), "")


def runs(kernel: Kernel, position: int) -> list[Run]:
    file, hottest = files(kernel)[position], _hottest(kernel)
    codes = highlight.lines(file.name, tuple(line.text or "" for line in file.lines.values()))
    fixes = _fixes(kernel, file.name)
    rows = [
        _row(number, f"s{position}-{number}", code, line, hottest)._replace(
            follows_gap=number > 1 and number - 1 not in file.lines,
            fixes=fixes.get(number, []),
            waits=list(_waits(kernel, file.name, line)),
        )
        for (number, line), code in zip(file.lines.items(), codes, strict=True)
    ]
    grouped = ((inside, list(run)) for inside, run in groupby(rows, lambda row: row.line.in_kernel))
    return [Run(not inside and len(run) >= LEAST_FOLDED, run) for inside, run in grouped]


def _hottest(kernel: Kernel) -> float:
    return max((line.share for line in kernel.source), default=0.0) or 1.0


def _row(number: int, name: str, code: Markup, line: ListedLine, hottest: float) -> Row:
    if line.text is None and line.sass:
        code = Markup('<i class="t-c">{}</i>').format(
            printable(max(line.sass, key=lambda each: each.share).text)
        )
    return Row(
        number, name, code, _share(line.share), _heat(line.share, hottest), False, [], [], line
    )


def _share(share: float) -> str:
    return formats.percent(share) if share >= LEAST_SHOWN else ""


def _heat(share: float, hottest: float) -> float:
    """By the root, so that warm lines show beside one very hot one."""
    return round(math.sqrt(min(share / hottest, 1.0)), 2) if share >= LEAST_SHOWN else 0.0


def _fixes(kernel: Kernel, file: str) -> dict[int | None, list[Link]]:
    named = [
        *((Link(f"Fix {n}", f"f{n}"), each) for n, (each, _) in enumerate(words.fixes(kernel), 1)),
        *((Link("Redesign", f"r{n}"), each) for n, each in enumerate(words.redesigns(kernel), 1)),
    ]
    found = defaultdict(list)
    for link, finding in named:
        for line in {place.line for place in finding.locations if place.file == file}:
            found[line].append(link._replace(text=f"{link.text}: {finding.topic or finding.title}"))
    return found


def _waits(kernel: Kernel, file: str, line: ListedLine) -> Iterator[Link]:
    for verb, others in (("waited for at", line.waited_at), ("waits for", line.waits_for)):
        for other, number in others:
            where = f"line {number}" if other == file else f"{other}:{number}"
            yield Link(f"{verb} {where}", anchor(kernel, other, number))


def instructions(line: ListedLine) -> Markup:
    """The rows of a line's SASS. A template is slow over thousands of them."""
    hottest = max((each.share for each in line.sass), default=0.0) or 1.0
    rows = (
        _INSTRUCTION.format(
            f' style="--heat:{heat}"' if (heat := _heat(each.share, hottest)) else "",
            escape(_share(each.share)),
            "" if each.executed is None else formats.count(each.executed),
            each.offset,
            escape(printable(each.text)),
        )
        for each in line.sass
    )
    return Markup("\n".join(rows))


def caveat(kernel: Kernel) -> str:
    """Why the source is not whole, unless one of the kernel's warnings says so."""
    source, own = kernel.source, [file for file in files(kernel) if not file.library]
    has_text = any(line.text is not None for file in own for line in file.lines.values())
    if not own or (not has_text and any(each.code == "no_source" for each in kernel.warnings)):
        return ""
    if not isinstance(source, Listed):
        if has_text:
            return "A JSON result holds only the hot lines. Pass the report for the whole source."
        return (
            "This JSON result holds no source text, so each line shows its hottest instruction. "
            "Pass the report, with --source-root DIR if it has no source, and without --no-source."
        )
    if not source.files:
        return "To bound the page's size, only the hot lines are shown. See all with --kernel."
    if not has_text:
        return "--no-source left the text out, so each line shows its hottest instruction."
    is_cut = any(file.length and len(file.lines) < file.length for file in own)
    return "The source is too long to show whole; the lines that ran go first." if is_cut else ""
