"""Tell the user's NVTX ranges from those that PyTorch's `emit_nvtx` puts around each operator."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ncu_topdown.analysis.host import Operator
from ncu_topdown.text.names import shorten

MAX_DEPTH = 16  # of the user's ranges; the outermost are kept
MAX_RANGE = 4096  # characters that are parsed
MAX_OPERATOR = 100  # characters of its name that are kept
_FIELDS = re.compile(r", (?:seq|op_id|sizes) = ")
_PRODUCERS = ", input_op_ids = "
_SIZES = re.compile(r"\bsizes = \[([\[\]\d, ]*)\]")
# `record_function` gives the user's own names the same fields.
_OPERATOR = re.compile(r"::|Backward\d*$|^triton_|^CompiledFunction|^Torch-Compiled|^## Call")
_WRAPPER = re.compile(r"autograd::engine|CompiledFunction|Torch-Compiled|## Call")


def own(nvtx: Iterable[str]) -> tuple[str, ...]:
    return tuple(name_of(each) for each in nvtx if not _operator(each))[:MAX_DEPTH]


def operators(nvtx: Iterable[str]) -> tuple[Operator, ...]:
    return tuple(filter(None, map(_operator, nvtx)))


def name_of(text: str) -> str:
    """Without PyTorch's numbers and shapes."""
    return _FIELDS.split(text, maxsplit=1)[0]


@lru_cache(1024)
def _operator(text: str) -> Operator | None:
    name, text = name_of(text), text[:MAX_RANGE]
    sequence, instance = (re.search(rf", {key} = (\d{{1,18}})", text) for key in ("seq", "op_id"))
    if not (_FIELDS.search(text) and (sequence or _OPERATOR.search(name))):
        return None
    listed = _SIZES.search(text)
    sizes = re.findall(r"\[([\d, ]*)\]", listed[1]) if listed else []
    made_by = re.findall(r"\((\d{1,18}),", text.partition(_PRODUCERS)[2])
    return Operator(
        name=shorten(name, MAX_OPERATOR),
        sequence=int(sequence[1]) if sequence else None,
        sizes=tuple(tuple(map(int, re.findall(r"\d{1,18}", each))) for each in sizes),
        instance=int(instance[1]) if instance else None,
        is_wrapper=bool(_WRAPPER.match(name)),
        # What is listed for a plain number is left over from an earlier tensor at its address.
        producers=tuple(int(n) for n, size in zip(made_by, sizes, strict=False) if size and int(n)),
    )
