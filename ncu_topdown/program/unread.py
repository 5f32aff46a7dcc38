"""What may be said of a kernel whose code was not read, so that reading it contradicts nothing."""

from msgspec.structs import replace

from ncu_topdown.result import ONLY_TIMED, Kernel, Notice, Suspect, Verdict

_NOT_ANALYSED = Verdict(
    kind="unknown",
    summary="Not analysed: its code was not read. Choose it with --kernel, or pass --top 0.",
)
_ONLY_TIMED = Verdict(kind="unknown", summary="Timed, but not profiled in full.")
_TO_PROFILE = Notice(
    code=ONLY_TIMED,
    message="Only a few counters were recorded. To profile it in full, run collect with --kernel "
    "or a higher --heaviest.",
)
_HINT = "Its totals point to this."


def withheld(kernel: Kernel) -> Kernel:
    """A kernel of the user's beyond `--top`. Its code could overturn what its totals say."""
    hinted = (Suspect(cause=each.cause, title=each.title, hint=_HINT) for each in kernel.findings)
    suspects = {each.cause: each for each in (*kernel.suspects, *hinted)}
    return replace(
        _without_advice(kernel), verdict=_NOT_ANALYSED, suspects=tuple(suspects.values())
    )


def only_timed(kernel: Kernel) -> Kernel:
    """The few counters of a timing run price the fixes between kernels, but judge no kernel. Nor do
    they show wasted traffic, which only a library's kernel can be taken not to have."""
    return replace(
        _without_advice(kernel),
        verdict=_ONLY_TIMED,
        warnings=(_TO_PROFILE,),
        headroom=kernel.headroom if kernel.vendor else None,
    )


def of_library(by_totals: Kernel, by_code: Kernel | None, is_generated: bool = False) -> Kernel:
    """A library's kernel in a program is judged by its totals. Its code is read only when asked
    for, and then shows where the time goes. Lines of the user's show that they built it, and so
    can use advice, unless a compiler wrote those lines."""
    if by_code is None:
        return _without_advice(by_totals)
    if _is_editable(by_code, is_generated) and by_code.verdict.kind == by_totals.verdict.kind:
        return by_code
    return replace(_without_advice(by_code), verdict=by_totals.verdict, headroom=by_totals.headroom)


def of_lone_library(kernel: Kernel, is_generated: bool) -> Kernel:
    """With no other kernel in the report, its code is always read, and gives the verdict."""
    return kernel if _is_editable(kernel, is_generated) else _without_advice(kernel)


def _is_editable(kernel: Kernel, is_generated: bool) -> bool:
    return not is_generated and any(each.line and not each.library for each in kernel.source)


def _without_advice(kernel: Kernel) -> Kernel:
    return replace(kernel, findings=(), minor_findings=(), plan=(), gap=None, suspects=())
