"""Pair the kernels of a result with those of its baseline, by what they are and never by time."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from ncu_topdown.errors import InputError
from ncu_topdown.program.identity import Identity, Known
from ncu_topdown.program.selection import listing
from ncu_topdown.text import formats, names

MAX_WEIGHED = 20  # candidates that each kernel is weighed against, which keeps pairing linear
_DATA_TYPE = re.compile(r"^(bf|fp|tf)\d+ |, unaligned$")  # what a fix changes in an operation

How = Literal["name", "shape", "function", "renamed", "user"]
_Side = dict[int, Known]  # the kernels that are still unpaired
_Key = Callable[[Known, Identity], Hashable]


@dataclass(frozen=True)
class Match:
    """One kernel on each side; or, on one side, the variants that the other cannot tell apart."""

    new: tuple[int, ...]
    old: tuple[int, ...]
    how: How


# From the surest evidence to the weakest. Each key sees only what the earlier ones left, and a
# key of None says nothing.
_KEYS: tuple[_Key, ...] = (
    lambda _, i: i._replace(gpu=None),
    lambda k, i: k.tag and (i.function, i.shape, k.tag),
    lambda _, i: (i.function, i.shape, i.registers, i.shared_bytes),
    lambda k, i: k.tag and (i.function, k.tag),
    lambda _, i: (i.function, i.shape),
    lambda _, i: i.code and (i.function, i.code),
    lambda _, i: i.function,
    # A library's template also serves unlike layers, so it must be launched from the same lines.
    lambda k, i: (k.name, _job(k), k.lines, i.shape),
    lambda k, i: k.texts and (k.name, _job(k), k.texts, i.shape),
    lambda k, _: (k.name, _job(k), k.lines),
    lambda k, _: k.texts and (k.name, _job(k), k.texts),
)
# What an export lacks, and what an older JSON result lacks.
_BLIND_KEYS: tuple[_Key, ...] = (
    lambda _, i: i._replace(code=None),
    lambda _, i: i._replace(code=None, shared_bytes=None),
)


def match(new: Sequence[Known], old: Sequence[Known], pairs: Mapping[str, str]) -> list[Match]:
    if not all(any(each.operation for each in side) for side in (new, old)):  # as in older results
        new, old = ([replace(each, operation=None) for each in side] for side in (new, old))
    if not all(any(each.lines for each in side) for side in (new, old)):
        new, old = ([replace(each, lines=frozenset()) for each in side] for side in (new, old))
    free_new, free_old = dict(enumerate(new)), dict(enumerate(old))
    found = []

    def join(news: Sequence[int], olds: Sequence[int], how: How | None = None) -> None:
        found.append(Match(tuple(news), tuple(olds), how or _how(new[news[0]], old[olds[0]])))
        for side, indices in ((free_new, news), (free_old, olds)):
            for index in indices:
                del side[index]

    def join_closest(news: _Side, olds: _Side, how: How | None = None) -> None:
        for first, second in _closest(news, olds):
            join([first], [second], how)

    def join_by(key: _Key) -> None:
        olds = _by(free_old, key)
        for value, news in _by(free_new, key).items():
            join_closest(news, olds.get(value, {}))

    for old_name, new_name in pairs.items():
        sides = _named(free_new, new_name, "new report"), _named(free_old, old_name, "baseline")
        join_closest(*sides, "user")
    join_by(lambda _, identity: identity)
    for key in _BLIND_KEYS:
        for index, variants in list(_merged(free_old, free_new, key)):
            join(variants, [index])
        for index, variants in list(_merged(free_new, free_old, key)):
            join([index], variants)
    for key in _KEYS:
        join_by(key)
    # A library picks another kernel for another type or size. Only a lone one is surely the same.
    jobs = _by(free_old, lambda kernel, _: _job(kernel))
    for job, news in _by(free_new, lambda kernel, _: _job(kernel)).items():
        if len(news) == len(jobs.get(job, ())) == 1:
            join(list(news), list(jobs[job]), "renamed")
    if len(free_new) == len(free_old) == 1:
        join(list(free_new), list(free_old))
    return sorted(found, key=lambda each: each.new)


def _job(kernel: Known) -> str:
    """A library runs unlike operations through one template, so its name alone says nothing."""
    return _DATA_TYPE.sub("", kernel.operation or "").strip()


def _how(new: Known, old: Known) -> How:
    if new.identity.function == old.identity.function:
        return "name" if new.identity.shape == old.identity.shape else "shape"
    return "function" if new.name == old.name else "renamed"


def _by(kernels: _Side, key: _Key) -> dict[Hashable, _Side]:
    groups: dict[Hashable, _Side] = defaultdict(dict)
    for index, kernel in kernels.items():
        if value := key(kernel, kernel.identity):
            groups[value][index] = kernel
    return groups


def _merged(blind: _Side, sighted: _Side, key: _Key) -> Iterator[tuple[int, list[int]]]:
    """Each kernel that lacks what `key` drops, with the variants whose launches it may hold."""
    variants = _by(sighted, key)
    for index, kernel in blind.items():
        fitting = variants.pop(kernel.identity, {})
        if 0 < len(fitting) <= kernel.launches:
            yield index, list(fitting)


def _closest(news: _Side, olds: _Side) -> Iterator[tuple[int, int]]:
    """Pairs among candidates that agree in a key, the most alike first."""
    if not (news and olds):
        return
    if len(news) == len(olds) == 1:
        yield next(iter(news)), next(iter(olds))
    elif min(len(news), len(olds)) <= MAX_WEIGHED:
        sides = _traits(news), _traits(olds)
        for new, old in sorted(product(*sides), key=lambda p: sides[0][p[0]] - sides[1][p[1]]):
            if new in sides[0] and old in sides[1]:
                del sides[0][new], sides[1][old]
                yield new, old
    elif len(news) == len(olds):  # with any other count, one gap would shift all the pairs after it
        in_order = (sorted(side, key=lambda i: _size(side[i])) for side in (news, olds))
        yield from zip(*in_order, strict=True)


def _size(kernel: Known) -> tuple[object, ...]:
    return _resources(kernel.identity), kernel.identity.function, kernel.identity.anchor()


def _resources(identity: Identity) -> list[float]:
    sizes = [math.prod(each or ()) for each in (identity.block, identity.grid)]
    return [math.log1p(abs(n or 0)) for n in (*sizes, identity.registers, identity.shared_bytes)]


@dataclass(frozen=True)
class _Traits:
    words: frozenset[str]
    gpu: str | None
    resources: list[float]
    turn: int  # among the candidates, in launch order
    anchor: str

    def __sub__(self, other: "_Traits") -> tuple[int, bool, float, int, list[str]]:
        """How unlike two kernels are, whichever is the baseline."""
        return (
            len(self.words ^ other.words),
            self.gpu != other.gpu,
            sum(abs(a - b) for a, b in zip(self.resources, other.resources, strict=True)),
            abs(self.turn - other.turn),
            sorted([self.anchor, other.anchor]),
        )


def _traits(side: _Side) -> dict[int, _Traits]:
    in_order = sorted(side, key=lambda i: (side[i].first_launch or 0, _size(side[i])))
    return {
        index: _Traits(names.words(each.function), each.gpu, _resources(each), turn, each.anchor())
        for turn, index in enumerate(in_order)
        for each in [side[index].identity]
    }


def _named(kernels: _Side, name: str, side: str) -> _Side:
    found = {i: k for i, k in kernels.items() if name in _spellings(k)}
    if not found:
        available = listing(kernel.label for kernel in kernels.values())
        raise InputError(f"--pair: the {side} has no unpaired kernel {name!r}; it has:{available}")
    return found


def _spellings(kernel: Known) -> set[str]:
    """A label with the launch's shape stays valid, whatever else now tells the kernel apart."""
    shape = ", ".join(
        formats.shape(size) for size in (kernel.identity.grid, kernel.identity.block) if size
    )
    shaped = {f"{each} [{shape}]" for each in (kernel.name, kernel.label.partition(" [")[0])}
    return {kernel.label, kernel.name, kernel.demangled_name, *shaped}
