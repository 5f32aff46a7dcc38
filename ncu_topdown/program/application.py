"""Launches as one application: where its time goes, and the fixes that save most."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from ncu_topdown.analysis.explain import Section
from ncu_topdown.analysis.host import Call
from ncu_topdown.launch import Frame, Launch
from ncu_topdown.model.constants import Scenario
from ncu_topdown.program import autograd, between, calls, grouping, overview, selection, stretches
from ncu_topdown.program.breakdown import Breakdown
from ncu_topdown.program.grouping import Group
from ncu_topdown.program.sweeps import looks_like_sweep
from ncu_topdown.program.values import Values
from ncu_topdown.result import Finding, Kernel, Location, Notice, Opportunity, Result
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.expressions import clauses, expression, show
from ncu_topdown.rulebook.programs import SET_UP
from ncu_topdown.rulebook.schema import ProgramAdvice
from ncu_topdown.text import formats

SWEEP_SHARE = 0.2  # of the time; variants with less are a detail of a larger program
Locate = Callable[[Collection[Frame]], Mapping[Frame, Location]]


def analyse(
    launches: Sequence[Launch],
    groups: Sequence[Group],
    kernels: Sequence[Kernel],
    book: Rulebook,
    nvtx: str | None,
    locate: Locate,
    chosen: int,
) -> Result:
    """`launches` are all that were recorded, and `kernels` the analyses of the `groups`. The
    result has the first `chosen` of them. A fix between kernels may take in the others too."""
    made = calls.of_launches(launches, book)
    kernel_at, described = _kernel_at(launches, groups), grouping.describe(kernels, groups)
    values = Values(made, kernel_at, described, book)
    located = locate({frame: None for each in values.launches for frame in each.call.frames})
    placed, taken = _between(values, described, located)
    if chosen < len(groups):
        kernel_at = _kernel_at(launches, groups[:chosen])
        described = grouping.describe(kernels[:chosen], groups[:chosen])
        values = Values(made, kernel_at, described, book)
        placed = overview.renumbered(placed, {i: i for i in range(chosen)})
    breakdown = Breakdown(values, located)
    kernels = _with_fixes(breakdown.with_callers(described), placed)
    fixes = overview.opportunities(kernels, placed, taken)
    inside = {each.position for each in made if selection.is_in_range(each.launch, nvtx)}
    is_program = kernels[1:] and values.total
    program = breakdown.program(list(kernel_at.values())) if is_program else None
    return Result(
        summary=overview.summary(kernels, fixes, program),
        warnings=(*autograd.warnings(made, inside, nvtx), *_only_set_up(made)),
        kernels=kernels,
        opportunities=fixes,
        program=program,
    )


def _only_set_up(made: Sequence[Call]) -> Iterator[Notice]:
    """What `ncu --launch-count 1` records of most PyTorch scripts."""
    if made and all(SET_UP in each.flags for each in made):
        yield Notice(
            code="only_set_up",
            message="The report holds only launches that fill tensors, as torch.randn does. To "
            "reach the work that follows, mark it with ncu_topdown.profile_step() and record with "
            "ncu-topdown collect, or name its kernel with ncu -k.",
        )


def _between(
    values: Values, kernels: Sequence[Kernel], located: Mapping[Frame, Location]
) -> tuple[list[Opportunity], Mapping[int, float]]:
    """The fixes between kernels, best first, and each kernel's time that they have."""
    own = sum(each.share_of_time or 0 for each in kernels if not each.vendor)
    if own > SWEEP_SHARE and looks_like_sweep(kernels):  # the rest only sets the variants up
        return [], {}
    advised = between.advise(values, located)
    ranked = sorted(advised.opportunities, key=lambda each: -each.saved_ns)
    return [_placed(each, kernels) for each in ranked], advised.taken


def _with_fixes(kernels: Sequence[Kernel], fixes: Sequence[Opportunity]) -> tuple[Kernel, ...]:
    found: dict[int, list[Finding]] = defaultdict(list)
    for item in fixes:
        finding = between.as_finding(item)
        for index in item.kernels:
            found[index].append(finding)
    return tuple(replace(each, between=tuple(found[i])) for i, each in enumerate(kernels))


def _placed(item: Opportunity, kernels: Sequence[Kernel]) -> Opportunity:
    """Without call stacks, the user's own kernels are still found by their hottest lines."""
    chosen = sorted((kernels[i] for i in item.kernels), key=lambda each: each.first_launch or 0)
    own = (
        [x for x in each.source if x.line and not x.library] for each in chosen if not each.vendor
    )
    hottest = (max(lines, key=lambda each: each.share) for lines in own if lines)
    found = (Location(file=x.file, line=x.line, text=x.text, url=x.url) for x in hottest)
    return replace(item, locations=item.locations or tuple(found))


def explain(
    key: str,
    launches: Sequence[Launch],
    groups: Sequence[Group],
    kernels: Sequence[Kernel],
    book: Rulebook,
) -> list[Section]:
    """Each of the cause's rules by itself, on the longest stretch of launches that it takes."""
    values = Values(calls.of_launches(launches, book), _kernel_at(launches, groups), kernels, book)
    return [
        (f"The rule {name}, between kernels", "\n".join(_trace(rule, values)))
        for name, rule in book.rules.program_advice.items()
        if key in (name, rule.cause)
    ]


def _trace(rule: ProgramAdvice, values: Values) -> Iterator[str]:
    if not (found := list(stretches.find(rule, values, ()))):
        yield f"It takes no launch:\n    {expression(rule.takes).source}"
        return
    priced = [each for stretch in found if (each := stretches.price(rule, values, stretch))]
    saved = formats.duration(sum(each.saved[Scenario.LIKELY] for each in priced))
    longest = max(found, key=lambda stretch: sum(each.duration for each in stretch))
    lookup = stretches.lookup(rule, values, longest)[Scenario.LIKELY]
    yield (
        f"It holds for {len(priced):,} of {formats.plural(len(found), 'stretch')}, and would save "
        f"{saved} if no earlier rule took their launches. The longest stretch has "
        f"{formats.plural(len(longest), 'launch')} from number {longest[0].call.position}, and "
        f"takes {formats.duration(sum(each.duration for each in longest))}."
    )
    for clause in clauses(rule.when)[1] if isinstance(rule.when, str) else ():
        holds = clause.number(lookup)
        yield f"    {'unknown' if holds is None else str(bool(holds)).lower()}: {clause.source}"
        yield from (f"        {name} = {show(lookup(name))}" for name in clause.names)
    yield f"    after the fix: {show(expression(rule.after).number(lookup), 'time')}"


def _kernel_at(launches: Sequence[Launch], groups: Sequence[Group]) -> dict[int, int]:
    """The kernel of each chosen launch, by the launch's position."""
    kernel_of = {id(each): index for index, group in enumerate(groups) for each in group.launches}
    return {at: kernel_of[id(each)] for at, each in enumerate(launches) if id(each) in kernel_of}
