"""The parts of a kernel in which the threads of a block combine their values."""

from collections.abc import Iterator, Sequence

from ncu_topdown.sass.decode import Decoded
from ncu_topdown.sass.flow import Flow
from ncu_topdown.sass.regions import Loop

MAX_STEP = 24  # instructions for each barrier; an unrolled step takes 6, and a rolled one 12 to 22
_EXCHANGES = frozenset(["shuffle", "shared_store", "shared_atomic", "barrier"])
_PRODUCTS = frozenset(["FMUL", "FFMA", "DMUL", "DFMA"])
_NO_STEP = frozenset(["shuffle", "global_load", "global_store", "async_copy", "tensor"])


def barrier_steps(flow: Flow, loops: Sequence[Loop], executed: Sequence[float]) -> set[int]:
    """The instructions of short steps through shared memory, each with a barrier of its own, as in
    a tree reduction, a scan or a sorting network."""
    found: set[int] = set()
    for part in (*(loop.members for loop in loops), *_between_barriers(flow)):
        barriers = sum(executed[i] for i in part if "barrier" in flow.code[i].classes)
        is_short = sum(executed[i] for i in part) < MAX_STEP * barriers
        if not (is_short and all(_fits_a_step(flow.code[i]) for i in part)):
            continue
        # Without a read it only stages a tile, unless it writes what the step before it has read.
        if any("shared_load" in flow.code[i].classes for i in part) or any(
            p in found for i in part for p in flow.producers(i)
        ):
            found.update(part)
    return found


def _fits_a_step(inst: Decoded) -> bool:
    """A step that multiplies is a stencil's, whose neighbours stay in other warps to the end."""
    return not inst.classes & _NO_STEP and inst.opcode not in _PRODUCTS


def _between_barriers(flow: Flow) -> Iterator[list[int]]:
    part: list[int] = []
    for index in flow.running:
        part.append(index)
        if "barrier" in flow.code[index].classes:
            yield part
            part = []


def final_reduction(flow: Flow, executed: Sequence[float]) -> set[int]:
    """All that follows the first exchange between threads, once they have loaded their data."""
    loads = [i for i in flow.running if "global_load" in flow.code[i].classes]
    most = max((executed[i] for i in loads), default=0.0)
    last = max((i for i in loads if 2 * executed[i] >= most), default=len(flow.code))
    later = [i for i in flow.running if i > last]
    first = next((at for at, i in enumerate(later) if flow.code[i].classes & _EXCHANGES), None)
    return set() if first is None else set(later[first:])
