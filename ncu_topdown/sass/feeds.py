"""Where the operands of a main loop's products come from, and what happens to them on the way."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ncu_topdown.sass.decode import Decoded
from ncu_topdown.sass.flow import Flow
from ncu_topdown.sass.patterns import computes

_DESCRIPTORS = re.compile(r"gdesc\[UR(\d{1,2})\]")
_B_DESCRIPTOR = 2  # uniform registers after A's
_CONVERTING = frozenset(["convert", "fp16"])


@dataclass(frozen=True)
class Sides:
    """Something about each of a product's operands."""

    a: float
    b: float


def by_warp(flow: Flow, product: int) -> Sides:
    """Whether warpgroups differ in the part of each operand that a wgmma of theirs reads."""
    inst = flow.code[product]
    if not (found := _DESCRIPTORS.search(" ".join(inst.operands))):
        return Sides(True, False)

    def differs(register: int) -> bool:
        sources = flow.slice(product, [f"UR{register}"], computes)
        return any("SR_TID" in "".join(flow.code[index].operands) for index in sources)

    first = int(found[1])
    return Sides(
        not _DESCRIPTORS.match(inst.operands[1]) or differs(first), differs(first + _B_DESCRIPTOR)
    )


def transposed(flow: Flow, product: int) -> Sides:
    """Whether each operand's neighbours in memory lie along the tile's side, not along the step."""
    inst = flow.code[product]
    if "gdesc" in (text := " ".join(inst.operands)):
        return Sides("tnspA" in text, "tnspB" in text)
    # No ldmatrix transposes words, so those are read one by one.
    turning = "LDS" if "TF32" in inst.modifiers else "MT88"
    sources = (flow.producers(product, [_register(each)]) for each in inst.operands[1:3])
    found = [any(turning in flow.code[i].mnemonic.split(".") for i in each) for each in sources]
    return Sides(*found) if found[1:] else Sides(False, False)


def conversions(code: Sequence[Decoded], members: Sequence[int]) -> Sides:
    """How many instructions convert or scale loaded values for each operand. What goes back to
    shared memory counts for B, since wgmma can take A from registers."""
    behind: dict[str, int] = {}  # a bit for each such instruction
    a = b = 0
    # For integers, a mask is all that it takes. For TF32, one only rounds.
    unpacks = any(code[index].opcode in ("IMMA", "IGMMA") for index in members)
    for position, index in [*enumerate(members)] * 2:  # a pipelined loop converts a step ahead
        inst, reached = code[index], 0
        if "tensor" in inst.classes:
            left, right, *_ = [*map(_register, inst.operands[1:]), "", ""]
            a, b = a | _of_fragment(behind, left, 4), b | _of_fragment(behind, right, 2)
        elif "shared_store" in inst.classes:
            b |= _union(behind, set(inst.reads) - set(inst.address))
        elif computes(inst):
            converts = bool(inst.classes & _CONVERTING) or (unpacks and inst.opcode == "LOP3")
            reached = _union(behind, inst.reads) | converts << position
        behind |= dict.fromkeys(inst.writes, reached)
    return Sides(a.bit_count(), b.bit_count())


def is_indirect(flow: Flow, members: Sequence[int], loads: Iterable[int]) -> bool:
    """A load's address comes from another load of the loop, as through a table of pages."""
    inside = set(members)
    return any(
        source in inside and flow.code[source].opcode in ("LDG", "LDS")
        for index in loads
        for source in flow.slice(index, flow.code[index].address, computes)
    )


def open_stages(code: Sequence[Decoded], unrolled: int = 1) -> int | None:
    """Of a loop that loads with cp.async, where its wait leaves some groups of copies open."""
    groups = sum(inst.opcode == "LDGDEPBAR" for inst in code) / unrolled
    waits = [inst.operands[-1] for inst in code if inst.opcode == "DEPBAR"]
    left_open = max((int(word, 16) for word in waits if word.startswith("0x")), default=0)
    return 2 + int(left_open // groups) if groups and left_open else None


def _register(operand: str) -> str:
    return operand.partition(".")[0]


def _union(bits: dict[str, int], registers: Iterable[str]) -> int:
    found = 0
    for register in registers:
        found |= bits.get(register, 0)
    return found


def _of_fragment(bits: dict[str, int], first: str, size: int) -> int:
    if not re.fullmatch(r"R\d{1,3}", first):
        return 0
    return _union(bits, (f"R{int(first[1:]) + n}" for n in range(size)))
