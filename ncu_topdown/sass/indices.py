"""Follow the thread's and the block's index through the code, to tell work that is repeated."""

import re
from collections.abc import Callable

from ncu_topdown.sass.decode import Decoded
from ncu_topdown.sass.flow import Flow, closure, inverted
from ncu_topdown.sass.regions import Loop

_THREAD = re.compile(r"SR_(TID|LANEID|\w\wMASK|VIRT|CLOCK|GLOBALTIMER)")
_OWN_RESULT = frozenset(["atomic", "local", "tensor"])


def same_in_every_thread(flow: Flow) -> set[int]:
    """The instructions whose operands owe nothing to the thread's index, as the weights of a
    filter or the sine of a loop's counter."""

    def differs(index: int) -> bool:
        """So may a register whose writer is not known, as an argument of a virtual function."""
        inst = flow.code[index]
        own = (register for register in inst.reads if register.startswith("R"))
        return _differs_by_thread(inst) or not all(flow.writers(index, each) for each in own)

    return set(flow.running) - _made_from(flow, differs)


def block_masks(flow: Flow, loop: Loop) -> set[int]:
    """The selections that test each iteration against the block's index, in a loop whose length
    does not heed that index. A causal mask does so where the loop runs past the diagonal."""
    by_block = _made_from(flow, lambda index: "SR_CTAID" in "".join(flow.code[index].operands))
    if not by_block.isdisjoint(loop.latches):
        return set()
    members = set(loop.members)

    def compares_block(index: int) -> bool:
        """A test of the array's edge only joins the block's predicate with the iteration's."""
        inst = flow.code[index]
        numbers = [register for register in inst.reads if "P" not in register]
        is_test = index in members and inst.opcode == "ISETP"
        return is_test and not by_block.isdisjoint(flow.producers(index, numbers))

    return {
        index
        for index in members
        if flow.code[index].opcode == "FSEL"
        if any(map(compares_block, flow.producers(index)))
    }


def _made_from(flow: Flow, is_source: Callable[[int], bool]) -> set[int]:
    users = inverted({index: flow.producers(index) for index in flow.running})
    sources = filter(is_source, flow.running)
    return closure(sources, users, lambda _: True)


def _differs_by_thread(inst: Decoded) -> bool:
    """Whatever its operands are. So may an instruction that we do not know."""
    if not inst.classes or inst.classes & _OWN_RESULT:
        return True
    return any(map(_THREAD.match, inst.operands))
