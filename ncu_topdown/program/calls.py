"""Each launch as the host made it: the user's frames, ranges and operators, and its traits."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ncu_topdown.analysis import ranges
from ncu_topdown.analysis.host import Call
from ncu_topdown.launch import Frame, Launch
from ncu_topdown.program import autograd, operations
from ncu_topdown.rulebook.book import Rulebook
from ncu_topdown.rulebook.programs import COMPILED
from ncu_topdown.text import names

ALIGNED = 8  # 16-bit elements in the widest load
# Layers are often stacked into one product: a gate with its projection, or Q, K and V.
STACKED_LAYERS = (3, 2)
_DYNAMO, _RESUMED = re.compile(r"_dynamo[/\\]eval_frame\.py$"), "torch_dynamo_resume"


def of_launches(launches: Sequence[Launch], book: Rulebook) -> list[Call]:
    is_framework = cache(book.is_framework)

    @cache
    def traits(key: str, text: str) -> frozenset[str]:
        patterns = ((name, getattr(each, key)) for name, each in book.rules.traits.items())
        return frozenset(name for name, each in patterns if each and re.search(each, text))

    def call(position: int, launch: Launch) -> Call:
        operation = operations.of_launch(launch, book)
        operators = ranges.operators(launch.nvtx)
        flags = (operation.flags if operation else frozenset()).union(
            *(traits("range", ranges.name_of(each)) for each in launch.nvtx),
            *(traits("frame", (x.file or x.module).replace("\\", "/")) for x in launch.stack),
        )
        return Call(
            position=position,
            launch=launch,
            is_library=operation is not None,
            operation=operation,
            flags=flags,
            ranges=ranges.own(launch.nvtx),
            frames=tuple(_own_frames(launch, is_framework)),
            operators=operators,
            written_as=next((each for each in operators if not each.is_wrapper), None),
        )

    tied = autograd.tie([call(*each) for each in enumerate(launches)])
    sizes = [_odd_size(each) for each in tied]
    odd = set(sizes)
    return [
        dataclasses.replace(
            each,
            flags=each.flags | traits("operator", each.written_as.name if each.written_as else ""),
            odd_size=size and next((size // n for n in STACKED_LAYERS if size / n in odd), size),
        )
        for each, size in zip(tied, sizes, strict=True)
    ]


def _own_frames(launch: Launch, is_framework: Callable[[str], bool]) -> Iterable[Frame]:
    for index, frame in enumerate(launch.stack):
        # nvcc gives each kernel a host function of its name, which does the launch.
        is_stub = bool(frame.module) and (
            "__device_stub_" in frame.function or names.function_name(frame.function) == launch.name
        )
        is_foreign = is_framework(frame.file) or (frame.module and is_framework(frame.module))
        if frame.file and frame.line and not (is_stub or is_foreign or _is_compiled(launch, index)):
            yield frame


def _is_compiled(launch: Launch, index: int) -> bool:
    """Compiled code has no lines: its frame stays at the `def`, or at a graph break."""
    inner, frame, outer = launch.stack[index - 1], launch.stack[index], launch.stack[index + 1 :]
    if not (index and _DYNAMO.search(inner.file)) or frame.function.startswith(_RESUMED):
        return False
    return any(_DYNAMO.search(each.file) for each in outer)


def _odd_size(call: Call) -> int | None:
    """The least aligned dimension that the library's kernel allows for. Among equals, a weight's
    is named before a batch's, which is seldom the contiguous one."""
    if COMPILED in call.flags and call.operators:
        return _padded_size(call.operators[-1].sizes)
    alignment = call.operation and call.operation.alignment
    if not (alignment and call.operators):
        return None
    matrices = [each[-2:] for each in call.operators[-1].sizes if each[1:]][-2:]
    sizes = [size for matrix in reversed(matrices) for size in reversed(matrix) if size > 1]
    weight = call.written_as.sizes[1:2] if call.written_as else ()
    return min(
        (size for size in sizes if alignment <= math.gcd(size, ALIGNED) < ALIGNED),
        key=lambda size: (math.gcd(size, ALIGNED), not any(size in each for each in weight)),
        default=None,
    )


def _padded_size(tensors: Sequence[tuple[int, ...]]) -> int | None:
    """Inductor's padding copy reads an odd size, and writes the next aligned one."""
    source, target = (*tensors, (), ())[:2]
    odd = (size for size in source if size % ALIGNED and size not in target)
    return next((size for size in odd if any(0 < each - size < ALIGNED for each in target)), None)
