"""Facts from the model: what limits the launch as measured, and the workload that a fix meets."""

from collections.abc import Callable
from functools import partial

from ncu_topdown.analysis.baseline import Baseline
from ncu_topdown.analysis.facts.registry import Fact, Namespace
from ncu_topdown.model import timing
from ncu_topdown.model.constants import Constants
from ncu_topdown.model.occupancy import Shape
from ncu_topdown.model.quantities import Count, share
from ncu_topdown.model.workload import Workload
from ncu_topdown.result import Unit
from ncu_topdown.rulebook.expressions import Value

MODEL: Namespace[Baseline] = Namespace(
    "model", "What limits the launch as measured", ("advice", "verdicts", "causes")
)
NOW: Namespace[Workload] = Namespace(
    "now",
    "The workload that a fix meets: as measured, or after the plan's earlier steps",
    ("advice",),
)
WAIT = "wait"


def state(workload: Workload, baseline: Baseline, c: Constants) -> dict[str, Value]:
    """The `now.` and `wait.` names."""
    waits = timing.time(workload, c).waits
    known = bool(baseline.facts.stalls)
    return dict(NOW.values(workload)) | {
        f"{WAIT}.{name}": share(waits.get(name, 0.0), sum(waits.values())) if known else None
        for name in baseline.facts.book.rules.waits
    }


def _limiting(baseline: Baseline) -> Unit | None:
    return baseline.units.get(baseline.limiter or "")


@MODEL.text
def limiter(baseline: Baseline) -> str | None:
    """The title of the unit with the largest load."""
    return unit.title if (unit := _limiting(baseline)) else None


@MODEL.number("share")
def limiter_busy(baseline: Baseline) -> float | None:
    """How busy that unit is, of its peak."""
    return unit.busy if (unit := _limiting(baseline)) else None


@MODEL.number("share")
def limiter_load(baseline: Baseline) -> float | None:
    """How busy it is, of what real kernels attain."""
    return max(baseline.loads.values(), default=None)


@MODEL.flag
def limiter_final(baseline: Baseline) -> bool | None:
    """Saturating it with necessary work is the goal."""
    return baseline.facts.book.rules.units[u.id].final if (u := _limiting(baseline)) else None


@MODEL.number("share")
def latency(baseline: Baseline) -> float | None:
    """The time that the warps would need if no unit were contended, of the running time."""
    w = baseline.workload
    return timing.time(w, baseline.likely).latency / (w.duration - w.fixed) if w.units else None


@MODEL.text
def main_wait(baseline: Baseline) -> str | None:
    """The title of the largest measured wait."""
    facts = baseline.facts
    main = max(facts.book.rules.waits.values(), key=lambda wait: facts.number(wait.measured) or 0)
    return main.title if facts.stalls else None


@MODEL.text
def main_stall(baseline: Baseline) -> str | None:
    """The largest stall reason, as the tree and as Nsight Compute name it."""
    stalls = baseline.facts.stalls
    nodes = [node for node in baseline.facts.book.rules.tree.values() if node.stall in stalls]
    if not (main := max(nodes, key=lambda node: stalls[node.stall or ""], default=None)):
        return None
    own_name = "" if main.title.lower() == main.stall else f" ({main.stall})"
    return f'"{main.title}"{own_name}'


for _count in Count:
    _read = partial(lambda count, workload: workload.counts.get(count), _count)
    NOW.facts[_count.value] = Fact("number", _count.unit, _count.meaning, _read)


def _of_shape(workload: Workload, read: Callable[[Shape], float]) -> float | None:
    return read(workload.shape) if workload.shape else None


@NOW.number("blocks")
def blocks(workload: Workload) -> float | None:
    """Blocks in the grid."""
    return _of_shape(workload, lambda shape: shape.blocks)


@NOW.number("threads")
def threads(workload: Workload) -> float | None:
    """Threads per block."""
    return _of_shape(workload, lambda shape: shape.threads)


@NOW.number("warps")
def warps(workload: Workload) -> float | None:
    """Warps in the grid."""
    return _of_shape(workload, lambda shape: shape.blocks * shape.warps_per_block)


@NOW.number("waves")
def waves(workload: Workload) -> float | None:
    """The grid over the blocks that the GPU holds at once."""
    return _of_shape(workload, lambda shape: shape.blocks_per_sm / shape.resident_blocks)


@NOW.number("warps")
def active_warps(workload: Workload) -> float:
    """Warps that run at once on a busy SM."""
    return workload.warps


def _declare(part: str, prefix: str, about: str, *fields: tuple[str, str, str]) -> None:
    """Each field of a workload's `part`, by its name, unit (none for a flag) and meaning."""

    def read(name: str, workload: Workload) -> float | None:
        return getattr(getattr(workload, part), name, None)

    for name, unit, meaning in fields:
        fact = Fact(
            "number" if unit else "flag", unit, f"Of {about}: {meaning}.", partial(read, name)
        )
        NOW.facts[f"{prefix}_{name}"] = fact


_declare(
    "loop",
    "loop",
    "a tensor-core main loop",
    ("rows", "elements", "its tile's rows"),
    ("columns", "elements", "its columns"),
    ("has_exact_tile", "", "whether both sides are sure, and not just their product"),
    ("has_exact_sides", "", "whether it is also sure which side is the rows"),
    ("has_fixed_columns", "", "whether its columns are all that the problem has, and no knob"),
    ("step", "elements", "what one iteration consumes"),
    ("step_bytes", "bytes", "what a block loads for it"),
    ("loaded_bytes", "bytes", "the size of an element of its second operand, as it is loaded"),
    ("stages", "stages", "iterations whose loads are in flight; 1 with plain loads"),
    ("warps", "warps", "those of a block that multiply"),
    ("trips", "iterations", "its steps per tile"),
    ("tiles", "tiles", "its tiles in the whole launch"),
    ("accumulators", "registers", "the sums that a thread holds"),
    ("score_depth", "elements", "the depth of a product that feeds another, or 0"),
    ("duplication", "factor", "how often each of that product's results is computed"),
    ("is_side_by_side", "", "whether its warps share out the step, and each take all the rows"),
    ("output_duplication", "factor", "how often each of its outputs is computed"),
    ("is_async", "", "whether cp.async or TMA loads its tiles"),
    ("is_indirect", "", "whether their addresses come from another load of the loop"),
    ("is_converted", "", "whether it converts an operand, as for quantised weights"),
    ("is_regular", "", "whether its products fit a known form; else its tile and step are guesses"),
    ("is_warpgroup", "", "whether it uses wgmma or tcgen05"),
    ("in_tensor_memory", "", "whether it uses tcgen05"),
)


@NOW.number("stages")
def loop_stage_room(workload: Workload) -> float | None:
    """Of a tensor-core main loop: the most stages that fit in shared memory."""
    if not (workload.loop and workload.shape):
        return None
    loop, shape = workload.loop, workload.shape
    others = max(0.0, shape.shared_bytes - loop.shared_bytes) + loop.kept_bytes
    buffers = (shape.limits.shared_per_sm - others) // loop.step_bytes
    return buffers + loop.stages_in_registers


@NOW.number("tiles")
def loop_shares(workload: Workload) -> float | None:
    """Of a tensor-core main loop: its tiles, or the blocks where each takes several in turn."""
    return workload.loop.shares(workload.shape) if workload.loop and workload.shape else None


@NOW.number("rows")
def loop_masked_rows(workload: Workload) -> float | None:
    """Of a tensor-core main loop: the rows of its tile beyond those of the problem."""
    return max(0.0, loop.rows - loop.all_rows) if (loop := workload.loop) else None


@NOW.number("columns")
def loop_masked_columns(workload: Workload) -> float | None:
    """The same for its columns."""
    return max(0.0, loop.columns - loop.all_columns) if (loop := workload.loop) else None


_declare(
    "blocks",
    "block",
    "a Triton kernel without a tensor-core loop",
    ("trips", "iterations", "the steps of a program; 1 without a loop"),
    (
        "stages",
        "stages",
        "the num_stages of its tl.range; 1 where its main loads are not pipelined",
    ),
    ("filled", "share", "the elements of those steps that are not masked"),
    ("thread_bytes", "bytes", "what a thread loads per step from the tensor that is read most"),
    ("sharing", "power", "by which more outputs per thread save loads; 1/2 for tl.dot on FMAs"),
    ("tile_bytes", "bytes", "the width of its tile, if that lies along the contiguous axis"),
    ("walks_tile", "", "whether a larger tile makes its loop longer, and no block larger"),
    ("can_widen", "", "whether more elements per thread would make its loads wider"),
)
