"""Facts for advice between kernels: of one launch, of a stretch of them, and of the program."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from ncu_topdown.analysis.facts.registry import Namespace
from ncu_topdown.analysis.host import Call, Timed
from ncu_topdown.launch import Launch
from ncu_topdown.rulebook.programs import PYTORCH
from ncu_topdown.text import formats

MAX_NAMED = 4  # kernels in a sentence
_CONVOLUTION = re.compile(r"aten::conv([123]d|olution)")
_FLOATING = re.compile(r"[FDH](ADD|MUL|FMA|MNMX|SETP?|SEL)|MUFU|F2F|F2I|I2F")


@dataclass(frozen=True)
class Whole:
    flags: frozenset[str]  # of any launch
    has_backward: bool
    has_own_kernels: bool
    dram_peak: float | None
    has_single_channel: bool


_SECTIONS = ("launch_values", "kinds", "program_advice")
CALL: Namespace[Timed] = Namespace("call", "A launch, as the host made it", _SECTIONS)
RUN: Namespace[Sequence[Timed]] = Namespace("run", "A stretch of launches", ("program_advice",))
PROGRAM: Namespace[Whole] = Namespace("program", "All launches", _SECTIONS)


@CALL.number("")
def kernel(timed: Timed) -> int:
    """A number that the launches of one kernel share."""
    return timed.kernel


@CALL.text
def function(timed: Timed) -> str:
    """The kernel's function, to tell its variants from other kernels."""
    return timed.call.launch.name


@CALL.text
def instance(timed: Timed) -> str:
    """The same with its template arguments, which tell a library's operations apart."""
    return timed.call.launch.demangled_name


@CALL.flag
def is_library(timed: Timed) -> bool:
    """The kernel is a library's, or a compiler made it."""
    return timed.call.is_library


@CALL.number("ns")
def best_ns(timed: Timed) -> float | None:
    """Its duration over its kernel's headroom."""
    return timed.best


@CALL.flag
def has_line(timed: Timed) -> bool:
    """A line of the user's is known to have launched it."""
    return bool(timed.call.frames)


@CALL.flag
def has_range(timed: Timed) -> bool:
    """It is inside one of the user's NVTX ranges."""
    return bool(timed.call.ranges)


@CALL.flag
def has_operator(timed: Timed) -> bool:
    """It is inside one of PyTorch's operator ranges."""
    return bool(timed.call.operators)


@CALL.text
def operator(timed: Timed) -> str | None:
    """The operator that the user called."""
    return timed.call.written_as.name if timed.call.written_as else None


@CALL.text
def shapes(timed: Timed) -> str | None:
    """The shapes of that operator's tensors."""
    return formats.shapes(timed.call.written_as.sizes) or None if timed.call.written_as else None


@CALL.number("elements")
def odd_size(timed: Timed) -> int | None:
    """The matrix dimension that keeps a product from being aligned."""
    return timed.call.odd_size


@CALL.number("elements")
def channels(timed: Timed) -> int | None:
    """The input channels that each output of a convolution sums over."""
    sizes = _convolved(timed.call)
    return next(iter(sizes[1][1:]), None) if sizes[1:] else None


def _convolved(call: Call) -> tuple[tuple[int, ...], ...]:
    """The shapes of a convolution's images and filters; none for another operator."""
    operator = call.written_as
    return operator.sizes if operator and _CONVOLUTION.fullmatch(operator.name) else ()


@CALL.number("dimensions")
def image_sides(timed: Timed) -> int | None:
    """Of the first tensor of the operator that the user called, after its batch and channels."""
    operator = timed.call.written_as
    return len(operator.sizes[0][2:]) if operator and operator.sizes else None


@CALL.flag
def is_on_weight(timed: Timed) -> bool:
    """Its tensor has the shape of the second argument of the operator that the user called."""
    outer, inner = timed.call.operators[:1], timed.call.operators[-1:]
    return bool(outer and outer[0].sizes[1:] and outer[0].sizes[1:2] == inner[0].sizes[:1])


@CALL.flag
def continues(timed: Timed) -> bool:
    """It and the launch before it come from one call of a function, or from one statement.
    Without stacks, they are in the same ranges."""
    now, before = timed.call, timed.previous
    if before is None or now.is_backward != before.is_backward:
        return False
    if not (now.frames and before.frames):
        return now.frames == before.frames and now.ranges == before.ranges
    short, long = sorted((now.frames, before.frames), key=len)
    is_same = len(short) == len(long) and short[0].function == long[0].function
    return long[-len(short) :] == short or (is_same and short[1:] == long[1:])


@CALL.number("share")
def common_arithmetic(timed: Timed) -> float | None:
    """Of the floating-point opcodes that it or the launch before it runs, those that both do.
    Rewrites of one kernel have most in common."""
    pair = [x.launch.profile or x.launch for x in (timed.call, timed.previous) if x]
    if not (pair[1:] and all(each.opcodes for each in pair)):
        return None
    now, before = map(_floating, pair)
    return len(now & before) / len(now | before) if now | before else 1


def _floating(launch: Launch) -> set[str]:
    # Compilers also use HFMA2.MMA to load constants.
    ran = (name for name, executed in launch.opcodes.items() if executed and ".MMA" not in name)
    return {match[0] for match in map(_FLOATING.match, ran) if match}


@RUN.number("launches")
def launches(run: Sequence[Timed]) -> int:
    """How many it has."""
    return len(run)


@RUN.number("launches")
def turns(run: Sequence[Timed]) -> int:
    """How often the kernel of its typical launch comes. Strays around a loop do not count."""
    names = [each.call.launch.demangled_name for each in run]
    counts = Counter(names)
    return median_low(counts[each] for each in names)


@RUN.number("share")
def serial_share(run: Sequence[Timed]) -> float | None:
    """Of its operators, the most that each use the result of the one before. A view hides a link,
    so there may be more."""
    depths: dict[int | None, int] = {}
    for call in (each.call for each in run):
        if (operator := call.outermost) is None:
            return None
        depth = 1 + max((depths.get(each, 0) for each in operator.producers), default=0)
        depths |= {each.instance: depth for each in call.operators if not each.is_wrapper}
    return max(depths.values()) / len({each.call.outermost for each in run})


@RUN.text
def kernels(run: Sequence[Timed]) -> str:
    """Its kernels' labels, in launch order."""
    *labels, last = dict.fromkeys(each.label for each in run)
    if len(labels) >= MAX_NAMED:
        labels, last = labels[: MAX_NAMED - 1], f"{len(labels) + 2 - MAX_NAMED} more"
    return f"{formats.listed(labels)} and {last}" if labels else last


@PROGRAM.flag
def is_pytorch(whole: Whole) -> bool:
    """Some launch is PyTorch's."""
    return PYTORCH in whole.flags


@PROGRAM.flag
def has_own_kernels(whole: Whole) -> bool:
    """Some kernel is no library's."""
    return whole.has_own_kernels


@PROGRAM.flag
def has_backward(whole: Whole) -> bool:
    """Some launch computes gradients, or starts doing so."""
    return whole.has_backward


@PROGRAM.number("bytes/s")
def dram_peak(whole: Whole) -> float | None:
    """DRAM's peak bandwidth. A launch with little traffic cannot tell it by itself."""
    return whole.dram_peak


@PROGRAM.flag
def has_single_channel(whole: Whole) -> bool:
    """Some convolution's images have one channel, as far as operator ranges show."""
    return whole.has_single_channel


def convolves_one_channel(call: Call) -> bool:
    images = next(iter(_convolved(call)), ())
    channels, sides = images[1:2], images[2:]
    return channels == (1,) and len(sides) > 1
