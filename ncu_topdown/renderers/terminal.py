"""The one-screen summary for the terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ncu_topdown.renderers import outline, programs, ranking, rows, words
from ncu_topdown.renderers.escape import printable, printable_lines
from ncu_topdown.result import (
    Comparison,
    Finding,
    Kernel,
    KernelChange,
    Location,
    Notice,
    Opportunity,
    Result,
    Variant,
)
from ncu_topdown.text import formats, names

WIDTH = 100
HEAVY_BRANCH = 0.08
HEAVY_REGION = 0.03
MAX_ROWS = 8
MAX_VARIANTS = 30
MAX_FINDINGS = 3
MAX_FIXES = 5  # of an application
LABEL_WIDTH = 52


def render(result: Result) -> str:
    if result.comparison:
        lines = _comparison(result, result.comparison)
    elif result.advised:
        lines = _variants(result, result.advised)
    elif len(result.kernels) == 1:
        lines = _kernel(result.kernels[0], _between(result, 1))
    else:
        lines = _application(result)
    return printable_lines("\n".join(lines)) + "\n"


def render_brief(result: Result) -> str:
    comparison, answered = result.comparison, ranking.answered(result)
    changes = rows.changes_by_kernel(result)
    blocks = []
    if comparison:
        gate = [wrap(comparison.gate.message, "Gate: ")] if comparison.gate else []
        blocks.append([wrap(comparison.summary), *gate, *_unpaired(comparison)])
    elif result.variants:
        blocks.append(list(_variant_rows(result)))
    elif result.kernels[1:]:
        blocks.append([wrap(result.summary)])
    blocks.append(_between(result, 0))
    if (program := result.program) and not comparison and programs.has_library(result):
        blocks.append([*map(wrap, programs.in_brief(program)), *_notices(program.notes)])
    for index in answered[:MAX_ROWS]:
        said = comparison.summary if comparison else ""
        blocks.append(list(_answer(result.kernels[index], changes.get(index), said)))
    rest = (changes[index] for index in answered[MAX_ROWS:] if index in changes)
    moved = [wrap(each.summary, "", "  ") for each in rest if each.outcome != "unchanged"]
    blocks.append([*moved, *_more(len(answered), MAX_ROWS + len(moved))])
    return printable_lines("\n\n".join("\n".join(lines) for lines in blocks if lines)) + "\n"


def _answer(kernel: Kernel, change: KernelChange | None, said: str) -> Iterator[str]:
    if change and not said.startswith(change.summary):
        yield wrap(change.summary, "", "  ")
    yield wrap(f"{'Now' if change else kernel.label}: {words.answer(kernel)}", "", "  ")
    for notice in change.warnings if change else ():
        yield wrap(notice.message, "Not like for like: ", "  ")
    advice = words.advice(kernel)
    for position, (lead, finding, promise) in enumerate(advice):
        where = ", ".join(map(words.place, finding.locations))
        yield wrap(f"{finding.title}, {promise}{where and f', at {where}'}.", f"{lead}: ", "  ")
        if not position:
            yield wrap(finding.fix, "  ")
    if not advice:
        yield wrap(words.no_findings(kernel))
    yield from (wrap(f"{each.title}.", "Unconfirmed: ", "  ") for each in kernel.suspects)
    yield from _notices(kernel.warnings)


def wrap(text: str, first: str = "", rest: str | None = None) -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
    )


def _notices(notices: Iterable[Notice]) -> Iterator[str]:
    for notice in notices:
        yield wrap(notice.message, "Note: ")
        if notice.command:
            yield f"      Collect the rest with: {printable(notice.command)}"


def _kernel(kernel: Kernel, calling: Sequence[str] = ()) -> Iterator[str]:
    """`calling` are the lines of the fixes in how it is called."""
    yield wrap(f"{kernel.label}: {kernel.verdict.summary}")
    about = words.setup(kernel), words.vendor_note(kernel), programs.origin(kernel)
    yield from map(wrap, filter(None, about))
    if room := kernel.headroom:
        yield wrap(
            f"{words.headroom(kernel)} ({words.between(room)}). {room.summary}", "Headroom: ", "  "
        )
    yield ""
    yield from calling
    if kernel.findings or not calling:
        yield from _advice(kernel)
    yield ""
    if regions := outline.text(kernel, HEAVY_REGION, MAX_ROWS):
        yield f"{regions}\n"
    yield words.tree_text(kernel.tree, HEAVY_BRANCH)
    if kernel.warnings:
        yield ""
        yield from _notices(kernel.warnings)


def _advice(kernel: Kernel) -> Iterator[str]:
    fixes = words.fixes(kernel)
    for number, (finding, step) in enumerate(fixes, 1):
        lead = "Also: " if kernel.plan and not step else f"{number}. "
        yield wrap(f"{finding.title}: {words.step_promise(kernel, finding, step)}", lead, "   ")
        yield from _details(finding, in_full=number == 1)
    if not fixes:
        yield wrap(words.no_findings(kernel))
    if kernel.gap:
        yield wrap(kernel.gap.summary)
        yield from _first_place(kernel.gap.locations)
    for finding in words.redesigns(kernel):
        yield wrap(f"{finding.title}: {words.promise(finding)}", "Redesign: ", "   ")
        yield from _details(finding, in_full=not fixes)
        yield from map(partial(wrap, first="   "), filter(None, [finding.trade_off]))
    for suspect in kernel.suspects:
        yield wrap(f"{suspect.title}. {suspect.hint}", "Unconfirmed: ", "   ")


def _details(finding: Finding, in_full: bool) -> Iterator[str]:
    yield from _first_place(finding.locations)
    if in_full:
        yield wrap(f"{finding.problem} {finding.reasoning}", "   ")
        yield wrap(finding.fix, "   Fix: ", "   ")
    for other in finding.alternative_fixes:
        yield wrap(words.alternative(other), "   Or: ", "   ")


def _first_place(locations: Sequence[Location]) -> Iterator[str]:
    for location in locations[:1]:
        code = location.text or location.sass or ""
        yield printable(f"   {words.place(location)}  {names.shorten(code, 76)}".rstrip())
        if calls := words.called_from(location):
            yield printable(f"   {calls}")


def _label(kernel: Kernel, width: int) -> str:
    return f"{names.shorten(printable(kernel.label), width):{width}}"


def _more(count: int, shown: int = MAX_ROWS) -> list[str]:
    return [f"and {count - shown:,} more"] if count > shown else []


def _application(result: Result) -> Iterator[str]:
    kernels, program = result.kernels, result.program
    yield wrap(result.summary)
    if result.opportunities:
        yield "\nFixes, by the time that they save:"
        yield from _fixes(result, result.opportunities, in_full=1)
    for heading, rows_of_time in programs.tables(program) if program else ():
        yield ""
        yield from programs.text(heading, rows_of_time, MAX_ROWS)
    yield ""
    width = min(LABEL_WIDTH, max(len(kernel.label) for kernel in kernels[:MAX_ROWS]) + 1)
    figures = f"{'Share':>7} {'Total':>8} {'Launches':>8} {'Headroom':>8}"
    yield f"{'Kernel':{max(width, 6)}} {figures}  Verdict"
    for kernel in kernels[:MAX_ROWS]:
        vendor = f" ({kernel.vendor})" if kernel.vendor else ""
        yield (
            f"{_label(kernel, max(width, 6))} {words.share(kernel.share_of_time):>7} "
            f"{words.time(kernel.total_duration_ns):>8} {kernel.launches:>8,} "
            f"{words.headroom(kernel):>8}  "
            f"{words.verdict(kernel)}{vendor}"
        )
    yield from _more(len(kernels))
    yield ""
    shared: dict[str, Notice] = {}  # of each kind, the heaviest kernel's
    for notice in (each for kernel in kernels[:MAX_ROWS] for each in kernel.warnings):
        if notice.command or notice.code == "debug_build":
            shared.setdefault(notice.code, notice)
    yield from _notices([*shared.values(), *(program.notes if program else ())])
    yield "Choose one kernel with --kernel for its tree and advice."


def _fixes(result: Result, items: Sequence[Opportunity], in_full: int) -> Iterator[str]:
    """The first `in_full` of those between kernels say what the problem is, too."""
    for number, item in enumerate(items[:MAX_FIXES], 1):
        kernel = result.kernels[item.kernel]
        if item.scope == "kernel" and (best := kernel.first_fix):
            where = f" at {words.place(best.locations[0])}" if best.locations else ""
            vendor = f" ({kernel.vendor}'s own code)" if kernel.vendor else ""
            said = f"{item.title}{where}, {words.promise(best)}"
            yield wrap(f"{programs.saving(item)} in {kernel.label}{vendor}: {said}", f"{number}. ")
            continue
        yield wrap(f"{programs.saving(item)}: {item.title}{programs.where(item)}", f"{number}. ")
        yield from _first_place([each for each in item.locations[:1] if each.text])
        if number <= in_full:
            yield wrap(" ".join([item.problem, *item.evidence]), "   ")
        if all(item.fix != earlier.fix for earlier in items[: number - 1]):
            yield wrap(item.fix, "   Fix: ", "   ")
        if item.trade_off and (number <= in_full or item.redesign):
            yield wrap(item.trade_off, "   Trade-off: ", "   ")
    yield from _more(len(items), MAX_FIXES)


def _between(result: Result, in_full: int) -> list[str]:
    return list(_fixes(result, programs.between(result), in_full))


def _variants(result: Result, advised: Variant) -> Iterator[str]:
    yield from _variant_rows(result)
    for index in advised.kernels[:MAX_FINDINGS]:
        yield ""
        yield from _kernel(result.kernels[index])


def _variant_rows(result: Result) -> Iterator[str]:
    shown = result.variants[:MAX_VARIANTS]
    cells = list(map(words.variant_cells, shown))
    widths = {name: max(len(name), *(len(each[name]) for each in cells)) for name in cells[0]}
    width = min(LABEL_WIDTH, max(len("Variant"), *(len(printable(row.label)) for row in shown)))

    def line(label: str, values: Iterable[str]) -> str:
        padded = (f"{value:>{size}}" for value, size in zip(values, widths.values(), strict=True))
        return f"{names.shorten(printable(label), width):{width}}  {' '.join(padded)}".rstrip()

    yield wrap(result.summary)
    yield ""
    yield line("Variant", widths)
    for row, figures in zip(shown, cells, strict=True):
        yield line(row.label, figures.values())
        notes = [row.limiter and f"Limit: {row.limiter}.", row.reason and f"Why: {row.reason}."]
        yield from (wrap(note, "    ") for note in filter(None, [" ".join(filter(None, notes))]))
    yield from _more(len(result.variants), MAX_VARIANTS)


def _comparison(result: Result, comparison: Comparison) -> Iterator[str]:
    yield wrap(comparison.summary)
    if comparison.gate:
        yield wrap(comparison.gate.message, "Gate: ")
    for message in words.unlike(result)[:MAX_FINDINGS]:
        yield wrap(message, "Not like for like: ")
    if comparison.changes:
        yield ""
    if len(comparison.changes) == 1:
        change = comparison.changes[0]
        if not comparison.summary.startswith(change.summary):
            yield wrap(change.summary)
        yield from _change(result.kernels[change.kernel], change)
    elif comparison.changes:
        yield from _changes(result)
    yield from _unpaired(comparison)
    if fixes := result.opportunities if result.kernels[1:] else programs.between(result):
        yield "\nFixes that are left, by the time that they save:"
        yield from _fixes(result, fixes, in_full=0)


def _unpaired(comparison: Comparison) -> Iterator[str]:
    for label, listed in (("Added: ", comparison.added), ("Removed: ", comparison.removed)):
        if listed:
            yield wrap(formats.listed([*listed[:MAX_ROWS], *_more(len(listed))]), label)


def _change(kernel: Kernel, change: KernelChange) -> Iterator[str]:
    times = [(row.title, row.old_ns, row.new_ns) for row in words.time_rows(change)]
    if times[1:]:
        times.append(("Total", sum(row[1] for row in times), sum(row[2] for row in times)))
        yield f"{words.time_title(kernel, change):28} {'Baseline':>12} {'New':>12}  Change"
        for title, old, new in times:
            both = f"{words.microseconds(old):>12} {words.microseconds(new):>12}"
            yield f"{title:28} {both}  {words.difference(old, new)}"
        yield ""
    if change.resources:
        yield wrap(words.resources(change), "Changed: ")
    for label, findings in (("Fixed: ", change.fixed), ("Now minor: ", change.lessened)):
        for each in findings:
            yield wrap(f"{each.title}: {words.estimate_against_real(each, change)}", label)
    for label, findings in (("New: ", change.new), ("Remaining: ", change.remaining)):
        yield from (wrap(f"{each.title}: {words.promise(each)}", label) for each in findings)
    room = kernel.headroom.summary if kernel.headroom else ""
    yield wrap(f"{kernel.verdict.summary} {room}", "Now: ")


def _changes(result: Result) -> Iterator[str]:
    changes = rows.changes_by_kernel(result)
    ranked = [changes[index] for index in ranking.order(result) if index in changes]
    yield f"{'Kernel':{LABEL_WIDTH}} {'Launches':>9} {'Baseline':>9} {'New':>9}  Change"
    for change in ranked[:MAX_ROWS]:
        kernel = result.kernels[change.kernel]
        cells = words.launches(kernel, change), *words.per_launch(kernel, change)
        figures = " ".join(f"{cell:>9}" for cell in cells)
        yield f"{_label(kernel, LABEL_WIDTH)} {figures}  {words.outcome(change)}"
        caveat = f"not like for like: {ranking.unlike(change)}" if change.warnings else ""
        if notes := "; ".join(filter(None, [ranking.reason(kernel, change), caveat])):
            yield wrap(notes, "    ")
    yield from _more(len(changes))
