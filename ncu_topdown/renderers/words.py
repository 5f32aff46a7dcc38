"""Phrases and the text tree that the formats share."""

from collections import defaultdict
from collections.abc import Iterator

from ncu_topdown.result import (
    ONLY_TIMED,
    Comparison,
    Finding,
    Headroom,
    Kernel,
    KernelChange,
    Location,
    Node,
    NodeChange,
    Result,
    SourceLine,
    Speedup,
    Step,
    Variant,
)
from ncu_topdown.text import formats

BAR_WIDTH = 20
KINDS = {
    "at_limit": "At the limit",
    "throughput": "Throughput-bound",
    "latency": "Latency-bound",
    "underfilled": "Underfilled",
    "unknown": "Unknown",
}
NO_GAIN = 1.05  # less is within the noise between two profiles
REDESIGNS = "Redesigns change the precision, or need parallel work that the problem may not have."
MATCHES = {
    "name": "",
    "shape": "matched by name; the launch shape changed",
    "function": "matched by function; the template arguments changed",
    "renamed": "matched as the only such kernel left on each side",
    "user": "paired by you",
}


def share(value: float | None) -> str:
    return formats.UNKNOWN if value is None else formats.percent(value)


def time(nanoseconds: float | None) -> str:
    return formats.UNKNOWN if nanoseconds is None else formats.duration(nanoseconds)


def microseconds(nanoseconds: float) -> str:
    return f"{nanoseconds / 1000:,.1f} µs"


def difference(old_ns: float, new_ns: float) -> str:
    if abs(new_ns - old_ns) < 50:
        return "no change"
    return f"{microseconds(abs(new_ns - old_ns))} {'more' if new_ns > old_ns else 'less'}"


def gain(finding: Finding) -> str:
    return formats.factor(finding.speedup.estimate) if finding.speedup else "unknown gain"


def first_fix(kernel: Kernel) -> tuple[str, str]:
    """Its gain and its topic, for a table. A fix between kernels has no gain for one of them."""
    if fix := kernel.first_fix:
        return gain(fix), fix.topic
    return "", next((each.title for each in kernel.between), "")


def gain_range(finding: Finding) -> str:
    return between(finding.speedup) if finding.speedup else ""


def promise(finding: Finding) -> str:
    return f"about {gain(finding)} ({gain_range(finding)})" if finding.speedup else "gain unknown"


def between(gain: Speedup | Headroom) -> str:
    return f"{formats.factor(gain.low)} to {formats.factor(gain.high)}"


def headroom(kernel: Kernel) -> str:
    return formats.factor(kernel.headroom.estimate) if kernel.headroom else ""


def fixes(kernel: Kernel) -> list[tuple[Finding, Step | None]]:
    """The plan's steps in order, then the local findings that are in no step."""
    planned = {step.cause for step in kernel.plan}
    others = [f for f in kernel.findings if not f.redesign and f.cause not in planned]
    return [*((step.finding, step) for step in kernel.plan), *((f, None) for f in others)]


def redesigns(kernel: Kernel) -> list[Finding]:
    return [finding for finding in kernel.findings if finding.redesign]


def is_later(kernel: Kernel, step: Step | None) -> bool:
    return step is not None and step is not kernel.plan[0]


def step_promise(kernel: Kernel, finding: Finding, step: Step | None) -> str:
    if not (step and is_later(kernel, step)):
        is_idle = step and kernel.plan[1:] and step.speedup.high < NO_GAIN
        return "little alone, but the next step needs it" if is_idle else promise(finding)
    total = f"{formats.factor(step.speedup.estimate)} in all ({between(step.speedup)})"
    return f"then about {gain(finding)} more, {total}"


def advice(kernel: Kernel) -> list[tuple[str, Finding, str]]:
    """Every fix, with a word for its place in the plan, and its gain."""
    other = "Also" if kernel.plan else "Fix"
    local = [
        (f"Step {number}" if step else other, finding, step_promise(kernel, finding, step))
        for number, (finding, step) in enumerate(fixes(kernel), 1)
    ]
    return [*local, *(("Redesign", each, promise(each)) for each in redesigns(kernel))]


def answer(kernel: Kernel) -> str:
    """The verdict, the time and the headroom."""
    room = kernel.headroom
    sentences = [
        kernel.verdict.summary,
        f"Takes {time(kernel.duration_ns)}." if kernel.duration_ns else "",
        f"Headroom: {headroom(kernel)} ({between(room)})." if room else "",
        vendor_note(kernel),
    ]
    return " ".join(filter(None, sentences))


def alternative(finding: Finding) -> str:
    where = f", at {place(finding.locations[0])}" if finding.locations else ""
    return f"{finding.title}{where}: {promise(finding)}"


def place(location: Location | SourceLine) -> str:
    if location.line:
        return f"{location.file}:{location.line}"
    if isinstance(location, Location):
        offset = location.offset
    else:
        offset = location.sass[0].offset if location.sass else None
    return f"SASS {offset or 0:#06x}"


def called_from(location: Location) -> str:
    return f"called from {formats.listed(location.called_from)}" if location.called_from else ""


def place_note(location: Location) -> str:
    notes = [
        location.role,
        f"waited for at line {location.waited_at}" if location.waited_at else "",
        called_from(location),
        f"through {location.inlined_from}" if location.inlined_from else "",
        "library code" if location.library else "",
    ]
    return "; ".join(filter(None, notes))


def setup(kernel: Kernel) -> str:
    """The launch in one line."""
    grid, block = kernel.setup.grid, kernel.setup.block
    parts = [time(kernel.duration_ns)] if kernel.duration_ns is not None else []
    if kernel.launches > 1 and kernel.total_duration_ns is not None:
        spread = f"{time(kernel.min_duration_ns)} to {time(kernel.max_duration_ns)}"
        parts = [
            f"{kernel.launches:,} launches",
            f"median {parts[0] if parts else 'unknown'} ({spread})",
        ]
        parts.append(f"total {time(kernel.total_duration_ns)}")
    if grid and block:
        parts.append(f"grid {formats.shape(grid)}, block {formats.shape(block)}")
    parts += [f"a {kernel.workload} of kernels"] if kernel.workload != "kernel" else []
    return " · ".join([*parts, *filter(None, [kernel.setup.gpu])])


def vendor_note(kernel: Kernel) -> str:
    return (
        f"{'An' if kernel.vendor[0] in 'AEIO' else 'A'} {kernel.vendor} kernel: you can change how "
        "it is called, not its code."
        if kernel.vendor
        else ""
    )


def no_findings(kernel: Kernel) -> str:
    for each in kernel.between[:1]:
        where = "".join(f", at {place(location)}" for location in each.locations[:1])
        return f"It is part of a fix between kernels: {each.title}{where}. {each.reasoning}"
    if kernel.vendor and not kernel.findings:
        return "No fix was found in how it is called."
    thin = any(w.code in ("incomplete", "code_skipped", ONLY_TIMED) for w in kernel.warnings)
    if thin or (kernel.gap and not kernel.code_analysed):
        return "No fix found in the data at hand."
    if redesigns(kernel):
        return "No local fix was found that is worth making."
    return "No fix was found." if kernel.gap else "No fix was found that is worth making."


def outcome(change: KernelChange | Comparison) -> str:
    if change.speedup is None or change.outcome == "unchanged":
        return "unchanged" if change.speedup else "not compared"
    return formats.change(change.speedup, change.outcome)


def noise(change: KernelChange) -> str:
    if change.noise is None:
        return "No repeated launches show the noise, so a change under 2% counts as noise."
    return f"Repeated launches put the noise at {formats.percent(change.noise)}."


def per_launch(kernel: Kernel, change: KernelChange | None) -> tuple[str, str]:
    """The mean launch of the baseline, if there is one, and of the kernel."""
    if change is None:
        total = kernel.total_duration_ns
        return "", time(total and total / max(len(kernel.durations_ns) or kernel.launches, 1))
    return time(change.old_ns or change.baseline.duration_ns), time(
        change.new_ns or kernel.duration_ns
    )


def launches(kernel: Kernel, change: KernelChange | None) -> str:
    is_same = change is None or change.baseline.launches == kernel.launches
    before = "" if change is None or is_same else f"{change.baseline.launches:,} → "
    return f"{before}{kernel.launches:,}"


def time_title(kernel: Kernel, change: KernelChange) -> str:
    repeats = max(kernel.launches, change.baseline.launches) > 1
    return "In the median launch" if repeats else "Where the time went"


def resources(change: KernelChange) -> str:
    return ", ".join(each.text for each in change.resources)


def unlike(result: Result) -> list[str]:
    """What makes a comparison's times unlike in kind, and for which kernel unless for all."""
    changes = result.comparison.changes if result.comparison else ()
    labels = defaultdict(list)
    for change in changes:
        for warning in change.warnings:
            labels[warning.message].append(result.kernels[change.kernel].label)
    return [
        message
        if len(found) == len(changes)
        else f"{found[0]}{f' and {len(found) - 1:,} more' if found[1:] else ''}: {message}"
        for message, found in labels.items()
    ]


def variant_cells(variant: Variant) -> dict[str, str]:
    """Its figures, under their headings."""
    shared = variant.shared_bytes
    return {
        "Time": time(variant.duration_ns),
        "Ratio": f"{variant.ratio:,.2f}x" if variant.ratio else "",
        "Regs": "" if variant.registers is None else str(variant.registers),
        "Shared": "" if shared is None else formats.size(shared),
        "Occupancy": "" if variant.occupancy is None else share(variant.occupancy),
        "Headroom": formats.factor(variant.headroom) if variant.headroom else "",
    }


def anchor(kernel: Kernel, index: int) -> str:
    """A stored result may be older than identities."""
    return kernel.id or f"k{index}"


def estimate_against_real(finding: Finding, change: KernelChange) -> str:
    return f"estimated {promise(finding)}, measured {outcome(change)}"


def time_rows(change: KernelChange, limit: int = 7) -> list[NodeChange]:
    """The largest changes, and the rest as one row, so that the rows still sum."""
    ranked = sorted(change.time, key=lambda row: -abs(row.new_ns - row.old_ns))
    total = max(sum(abs(row.new_ns - row.old_ns) for row in ranked), 1.0)
    count = sum(abs(row.new_ns - row.old_ns) >= 0.01 * total for row in ranked[:limit])
    rest = ranked[count:]
    old, new = sum(row.old_ns for row in rest), sum(row.new_ns for row in rest)
    other = NodeChange(id="rest", title="Everything else", old_ns=old, new_ns=new)
    return [*ranked[:count], other] if rest else ranked


def dominant_path(root: Node) -> list[str]:
    """From the root through the heaviest child at each level."""
    heaviest = max(root.children, key=lambda child: child.share or 0.0, default=None)
    return [root.id, *(dominant_path(heaviest) if heaviest and heaviest.share else [])]


def branches(node: Node, least: float) -> list[Node]:
    """The root's children always, in their order; below that the heavy ones, heaviest first."""
    if node.share_of_parent is None:
        return list(node.children)
    heavy = (child for child in node.children if (child.share or 0.0) >= least)
    return sorted(heavy, key=lambda child: -(child.share or 0.0))


def bar(value: float | None) -> str:
    eighths = round(max(0.0, min(value or 0.0, 1.0)) * BAR_WIDTH * 8)
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()


def tree_text(root: Node, least: float, with_parent: bool = False) -> str:
    def walk(node: Node, indent: str) -> Iterator[tuple[str, Node]]:
        children = branches(node, least)
        for child in children:
            last = child is children[-1]
            yield (
                f"{indent}{'└' if last else '├'}─ {child.title}{'*' if child.modelled else ''}",
                child,
            )
            yield from walk(child, indent + ("   " if last else "│  "))

    rows = [("Kernel", root), *walk(root, "")]
    width = max(len(label) for label, _ in rows)
    lines = [f"{'':{width}} {'of all':>7} {'of parent':>9}"] if with_parent else []
    for label, node in rows:
        of_parent = "" if node.share_of_parent is None else share(node.share_of_parent)
        shares = f"{share(node.share):>7}" + (f" {of_parent:>9}" if with_parent else "")
        where = f" {place(node.locations[0])}" if node.locations else ""
        drawn = "" if node is root else bar(node.share)
        lines.append(f"{label:{width}} {shares} {drawn:{BAR_WIDTH}}{where}".rstrip())
    if any(node.modelled for _, node in rows):
        lines.append("* modelled, not measured")
    return "\n".join(lines)


def verdict(kernel: Kernel) -> str:
    if any(each.code == ONLY_TIMED for each in kernel.warnings):
        return "Only timed"
    bound = kernel.verdict.limiter_kind if kernel.verdict.kind == "throughput" else None
    return f"{bound.capitalize()}-bound" if bound else KINDS[kernel.verdict.kind]
