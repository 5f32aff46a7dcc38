"""Sort a Triton kernel's instructions by what their number is in proportion to."""

from collections import Counter

from ncu_topdown.analysis.code import Program
from ncu_topdown.model.constants import Constants
from ncu_topdown.sass import payload

_ARITHMETIC = frozenset({"fp32", "fp64", "fp16", "special", "convert"})
_ACCESSES = frozenset({"global_load", "global_store", "global_atomic"})
_EXCHANGES = frozenset({"shuffle", "barrier", "shared_load", "shared_store"})


def by_kind(
    program: Program, has_loop: bool, scalars: set[int], staging: set[int], c: Constants
) -> dict[str, float]:
    """The `by_` fields of its `Blocks`. The `scalars` are the same in every thread, and `staging`
    passes a pipeline's loads through shared memory."""
    totals = Counter[tuple[bool, frozenset[str] | None]]()
    by_scalars, values = 0.0, payload.making_values(program.flow)
    for index, executed in enumerate(program.executed or ()):
        classes = program.code[index].classes
        is_inside = index in program.loop_of or not has_loop
        kind = next((each for each in (_ACCESSES, _EXCHANGES, _ARITHMETIC) if each & classes), None)
        # Integers that become values, as a generator's or an unpacked weight's, are arithmetic too.
        kind = _ACCESSES if index in staging else kind or (_ARITHMETIC if index in values else None)
        if is_inside and index in scalars and kind is not _EXCHANGES:
            by_scalars += executed
        else:
            totals[is_inside, kind] += round(executed)
    accesses, exchanges = totals[True, _ACCESSES], totals[True, _EXCHANGES]
    # Each exchange has an addition to go with it, and each access its address and mask.
    added = min(exchanges, totals[True, _ARITHMETIC])
    indexing = min(c.instructions_per_access * accesses, totals[True, None])
    outside = sum(count for (is_inside, _), count in totals.items() if not is_inside)
    sums = max(0, totals[False, _ARITHMETIC] - totals[False, _EXCHANGES])
    return {
        "by_elements": totals[True, _ARITHMETIC] - added,
        "by_accesses": accesses + indexing,
        "by_steps": totals[True, None] - indexing + by_scalars,
        "by_reductions": exchanges + added,
        "by_warps": outside - sums,
        "by_sums": sums,
    }
