"""The matrix instructions of a main loop: their shapes, their accumulators, and what feeds them."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from ncu_topdown.sass import tensor_memory
from ncu_topdown.sass.decode import Decoded
from ncu_topdown.sass.regions import Loop

# As in HGMMA.64x128x16 and HMMA.16816. Volta's HMMA.884 is a quarter step, and is not read.
_WARPGROUP_SHAPE = re.compile(r"(64)x(\d{1,3})x([1-9]\d{0,2})")
_WARP_SHAPE = re.compile(r"(16|8)x?(8)x?(4|8|16|32|64)")
_UPPER_HALF = "0x7632"  # the selector of a PRMT
_OPERAND_BYTES = {"HMMA": 2, "IMMA": 1, "QMMA": 1, "DMMA": 8}
WARPGROUP_WARPS = 4
WARPGROUP_DEPTH_BYTES = 32  # what one wgmma takes from each row of its operands
LEAST_UNROLLED_STEPS = 3  # fewer are a product without a loop, whose barriers only change layouts
REGULAR = 0.5  # of the loop's iterations; what runs less often is a persistent loop's epilogue


@dataclass(frozen=True)
class Mma:
    outputs: float  # per warp that issues it
    columns: int
    depth: int
    operand_bytes: float
    is_warpgroup: bool  # it reads its operands from shared memory, and runs by itself
    in_tensor_memory: bool = False


@dataclass
class Chain:
    """Matrix instructions that add to one set of accumulators in turn."""

    first: Mma
    start: int = 0  # the position of that instruction
    depth: float = 0  # per iteration
    sections: int = 0  # between barriers, in which it is added to
    is_fresh: bool = False  # it starts from zero in each iteration
    is_scores: bool = False  # its result goes on into another product, as attention's scores do


@dataclass(frozen=True)
class Products:
    """One iteration as compiled, per warp."""

    loop: Loop
    iterations: float  # over all warps
    share: float  # of the kernel's multiply-adds
    members: tuple[int, ...]  # the instructions that run regularly
    outputs: tuple[Chain, ...]
    scores: tuple[Chain, ...]

    @property
    def chains(self) -> tuple[Chain, ...]:
        return self.outputs + self.scores


def shape_of(inst: Decoded) -> Mma | None:
    if "tensor" not in inst.classes or not (inst.modifiers and inst.writes and inst.operands[1:]):
        return None
    if shape := _WARPGROUP_SHAPE.fullmatch(inst.modifiers[0]):
        rows, columns, depth = map(int, shape.groups())
        outputs = rows * columns / WARPGROUP_WARPS
        return Mma(outputs, columns, depth, WARPGROUP_DEPTH_BYTES / depth, True)
    shape = _WARP_SHAPE.fullmatch(inst.modifiers[0])
    if not shape or inst.opcode not in _OPERAND_BYTES or "STEP" in "".join(inst.modifiers):
        return None
    rows, columns, depth = map(int, shape.groups())
    size = 4 if "TF32" in inst.modifiers else _OPERAND_BYTES[inst.opcode]
    return Mma(rows * columns, columns, depth, size, False)


def is_handover(inst: Decoded) -> bool:
    """A barrier or a wait for an mbarrier: where a tile in shared memory changes hands."""
    return "barrier" in inst.classes or (inst.opcode == "SYNCS" and "PHASECHK" in inst.modifiers)


def find(
    code: Sequence[Decoded], executed: Sequence[float], loops: Sequence[Loop]
) -> Products | None:
    """Of the loop that stages tiles and runs most matrix instructions."""
    ran = [i for i, inst in enumerate(code) if executed[i] and "tensor" in inst.classes]
    whole = {i: each for i in ran if (each := tensor_memory.product_at(code, i))}
    shapes = {
        i: mma for i in ran if (mma := _of_block(whole[i]) if whole.get(i) else shape_of(code[i]))
    }

    def work(indices: Iterable[int]) -> float:
        return sum(
            executed[i] * shapes[i].outputs * shapes[i].depth for i in indices if i in shapes
        )

    loop = _main_loop(code, loops, work) if shapes else None
    if shapes and not (loop or whole):
        return _unrolled(code, executed, shapes)
    if not (loop and (iterations := executed[loop.header])):
        return None
    if whole:  # every warp passes a guarded product, but only one issues it
        unguarded = (executed[i] for i in loop.members if i in whole and not code[i].guard)
        if not (iterations := min(unguarded, default=0)):
            return None
    members = tuple(i for i in loop.members if executed[i] >= REGULAR * iterations)
    if whole:
        chains = _block_chains([whole[i] for i in members if i in whole])
    else:
        runs = {i: executed[i] / iterations for i in members if i in shapes}
        chains = _chains(code, members, shapes, runs)
    outputs = tuple(chain for chain in chains if not chain.is_scores)
    scores = tuple(chain for chain in chains if chain.is_scores)
    share = work(loop.members) / work(shapes)
    return Products(loop, iterations, share, members, outputs, scores) if chains else None


def _unrolled(
    code: Sequence[Decoded], executed: Sequence[float], shapes: dict[int, Mma]
) -> Products | None:
    """Where the trip count is a constant, the compiler may unroll the loop whole. Its steps are
    then read as one iteration, without what fills the pipeline and what the epilogue loads."""
    first, last = min(shapes), max(shapes)
    once = [i for i, count in enumerate(executed) if count == executed[first]]
    if any(executed[i] != executed[first] for i in shapes):
        return None

    def where(*opcodes: str) -> list[int]:
        return [i for i in once if code[i].opcode in opcodes]

    if waits := [i for i in where("DEPBAR", "SYNCS") if i < first]:
        members = [i for i in once if waits[-1] <= i <= max([last, *where("LDGDEPBAR")])]
    else:
        staged = max((i for i in where("STS") if i < last), default=0)
        loads = where("LDG")
        late = {i for i in loads if i > staged}
        members = [i for i in once if min([first, *loads]) <= i <= last and i not in late]
    chains = _chains(code, members, shapes, dict.fromkeys(shapes, 1.0))
    # The sums start from zero once, unless each step scales its own before it adds them.
    outputs = _promoted(code, members, chains) or tuple(replace(x, is_fresh=False) for x in chains)
    if any(chain.is_scores or chain.sections < LEAST_UNROLLED_STEPS for chain in outputs):
        return None
    loop = Loop(members[0], tuple(members), latches=(), entries=(), parent=None, depth=1)
    return Products(loop, executed[first], 1.0, loop.members, outputs, ())


def _promoted(
    code: Sequence[Decoded], members: Sequence[int], chains: Sequence[Chain]
) -> tuple[Chain, ...]:
    """Where every step of an unrolled loop has the same short chains, those of one step, as if they
    went through all."""
    handovers = [index for index in members if is_handover(code[index])]
    steps = [[*each] for _, each in groupby(chains, lambda chain: bisect(handovers, chain.start))]
    forms = {tuple((x.first, x.depth, x.is_fresh, x.is_scores) for x in step) for step in steps}
    if len(forms) > 1 or any(chain.sections > 1 for chain in chains):
        return ()
    return tuple(replace(x, depth=x.depth * len(steps), sections=len(steps)) for x in steps[0])


def _main_loop(
    code: Sequence[Decoded], loops: Sequence[Loop], work: Callable[[Iterable[int]], float]
) -> Loop | None:
    """The heaviest of those that stage tiles and multiply them themselves, not in inner loops.
    Together they must do half the work: a filter's unrolled taps each have a loop."""
    staged = [each for each in loops if any(is_handover(code[i]) for i in each.members)]
    innermost = {index: loop for loop in staged for index in loop.members}
    own = {each.header: work(i for i in each.members if innermost[i] is each) for each in staged}
    working = [each for each in staged if 2 * own[each.header] > work(each.members)]
    if 2 * sum(own[each.header] for each in working) < work(range(len(code))):
        return None
    return max(working, key=lambda each: own[each.header], default=None)


def _of_block(product: tensor_memory.BlockProduct) -> Mma:
    size, outputs = product.operand_bytes, product.rows * product.columns
    return Mma(outputs, product.columns, round(WARPGROUP_DEPTH_BYTES / size), size, True, True)


def _block_chains(products: Sequence[tensor_memory.BlockProduct]) -> list[Chain]:
    """Of tcgen05. Where one product takes another's result, those others are the scores."""
    chains: dict[str, Chain] = {}
    has_scores = any(product.takes_result for product in products)
    for product in products:
        is_scores = has_scores and not product.takes_result
        first = Chain(_of_block(product), sections=1, is_scores=is_scores)
        chains.setdefault(product.sums, first).depth += first.first.depth
    return list(chains.values())


def _addend(inst: Decoded) -> str:
    registers = [each for each in inst.operands if re.match(r"R(\d|Z)", each)]
    return registers[-1].partition(".")[0] if registers else ""


def _starts_from_zero(inst: Decoded) -> bool:
    return _addend(inst) == "RZ" or "!UPT" in inst.operands


def sharing_b(code: Sequence[Decoded], members: Sequence[int]) -> int:
    """How many mma.sync use one fragment of B: a warp's rows over an instruction's."""
    written: dict[str, int] = {}
    uses = Counter[tuple[str, int | None]]()
    for index in members:
        if shape_of(inst := code[index]) and inst.operands[2:]:
            register = inst.operands[2].partition(".")[0]
            uses[register, written.get(register)] += 1
        written |= dict.fromkeys(inst.writes, index)
    return round(median(uses.values())) if uses else 1


def _chains(
    code: Sequence[Decoded], members: Sequence[int], shapes: dict[int, Mma], runs: dict[int, float]
) -> list[Chain]:
    chains: list[Chain] = []
    chain_of: dict[int, int] = {}
    held: dict[str, int] = {}  # the chain whose sum a register holds
    in_section: set[int] = set()
    for index in members:
        inst = code[index]
        at = held.get(_addend(inst)) if index in shapes else None
        for register in inst.writes:
            held.pop(register, None)
        if is_handover(inst):
            in_section.clear()
        if index in shapes:
            if at is None:
                at = len(chains)
                chains.append(Chain(shapes[index], index, is_fresh=_starts_from_zero(inst)))
            chain_of[index] = held[inst.writes[0]] = at
            chains[at].depth += shapes[index].depth * runs[index]
            chains[at].sections += at not in in_section
            in_section.add(at)
    passed_on = _passed_on(code, members, chain_of)
    for at, chain in enumerate(chains):
        chain.is_scores = bool(passed_on >> at & 1)
    is_spilling = any(code[index].opcode == "LDL" for index in members)
    return _rejoined(chains) if is_spilling else chains


def _rejoined(chains: Sequence[Chain]) -> list[Chain]:
    """A sum that is spilled midway goes on in other registers, and passes for two shorter ones."""
    joined: list[Chain] = []
    for chain in chains:
        alike = [x for x in chains if (x.first, x.is_scores) == (chain.first, chain.is_scores)]
        whole = max(each.depth for each in alike)
        if joined and joined[-1] in alike and joined[-1].depth + chain.depth <= whole:
            joined[-1].depth += chain.depth
        else:
            joined.append(chain)
    return joined


def _passed_on(code: Sequence[Decoded], members: Sequence[int], chain_of: dict[int, int]) -> int:
    """As a bit for each, the chains whose results reach a product's operand, an exponential or
    shared memory. A pipelined loop uses them in the next iteration, so it is followed twice."""
    sources: dict[str, int] = {}
    found = 0
    for index in (*members, *members):
        inst = code[index]
        if index in chain_of:
            found |= sources.get(inst.operands[1].partition(".")[0], 0)
            reached = 1 << chain_of[index]
        else:
            reached = 0
            # To take a word's upper half, the compiler names any stale register for the other.
            is_upper_half = inst.opcode == "PRMT" and _UPPER_HALF in inst.operands
            for register in inst.reads[: 1 if is_upper_half else None]:
                reached |= sources.get(register, 0)
            if inst.opcode == "MUFU" or "shared_store" in inst.classes:
                found |= reached
        sources |= dict.fromkeys(inst.writes, reached)
    return found
