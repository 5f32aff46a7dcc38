"""How a Triton kernel's blocks lie in memory, as far as its addresses show that."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ncu_topdown.text.syntax import assigned, derived, is_call, words_of

MOST_FIELDS = 8  # that are interleaved; a larger literal is the length of a row
MAX_DEPTH = 24  # of an address, through its names
MAX_PARTS = 2000  # that are looked at for one address
_ATOMICS = ("atomic_add", "atomic_max", "atomic_min")


@dataclass(frozen=True)
class Layout:
    first_axis: str | None = None  # the tile along that axis of two-dimensional blocks
    contiguous: str | None = None  # the one tile or step along which elements are neighbours
    is_interleaved: bool = False  # some block's elements lie apart along every side
    # Some block that it loads is the same along a side of the tile, as a matrix's vector is.
    shares_loads: bool = True
    # So is some address that it adds to atomically, as a column sum's is.
    shares_sums: bool = True


def read(nodes: list[ast.AST], tile: tuple[str, ...], steps: Collection[str]) -> Layout:
    spans = {name: derived(nodes, {name}) for name in (*tile, *steps)}
    sides = [spans[name] for name in tile]
    blocks, values = derived(nodes, {"arange"}), _values(nodes)
    # A vector beside a block, such as its rows' sums, may lie along another side.
    whole = [
        _steps(address, values)
        for address in _addresses(nodes, ("load", "store"))
        if all(span.intersection(words_of(address)) for span in spans.values())
    ]
    along = {name for unit, _ in whole for name in unit}
    loaded = [x for x in _addresses(nodes, ("load",)) if blocks.intersection(words_of(x))]
    parts = (node for node in nodes if isinstance(node, ast.Subscript))
    upright = words_of(*(part.value for part in parts if _is_upright(part.slice)))
    first = [name for name in tile if spans[name].intersection(upright)]
    return Layout(
        first_axis=first[0] if len(first) == 1 else None,
        contiguous=along.pop() if len(along) == 1 and along <= spans.keys() else None,
        is_interleaved=any(spaced and not unit for unit, spaced in whole),
        shares_loads=_is_shared(loaded, sides),
        shares_sums=_is_shared([*_addresses(nodes, _ATOMICS)], sides),
    )


def _addresses(nodes: list[ast.AST], calls: tuple[str, ...]) -> Iterator[ast.expr]:
    return (node.args[0] for node in nodes if is_call(node, calls) and node.args)


def _is_upright(index: ast.expr) -> bool:
    """`[:, None]`."""
    return isinstance(index, ast.Tuple) and [*map(type, index.elts)] == [ast.Slice, ast.Constant]


def _is_shared(addresses: list[ast.expr], sides: list[set[str]]) -> bool:
    """Some address owes nothing to some side of the tile. Without either, one may."""
    apart = (side.isdisjoint(words_of(address)) for address in addresses for side in sides)
    return not (addresses and sides) or any(apart)


def _values(nodes: list[ast.AST]) -> dict[str, ast.expr]:
    """What each name is first set to."""
    pairs = (
        pair for node in reversed(nodes) if isinstance(node, ast.Assign) for pair in assigned(node)
    )
    return {name.id: value for name, value in pairs if isinstance(name, ast.Name)}


def _steps(address: ast.expr, values: dict[str, ast.expr]) -> tuple[set[str], set[str]]:
    """The sizes of its `tl.arange`s that it follows one by one, and those that a small literal
    spaces. A stride that is an argument may be 1 or not, so its size is in neither."""
    unit, spaced = set[str](), set[str]()
    pending = [(address, False, 0)]
    for node, is_spaced, depth in pending:
        if is_call(node, ("arange",)):  # a literal size is a side too, though it has no name
            (spaced if is_spaced else unit).update(words_of(*node.args[1:]) or [""])
        elif depth < MAX_DEPTH and len(pending) < MAX_PARTS:
            parts, spaces = _parts(node, values)
            pending += [(part, is_spaced or spaces, depth + 1) for part in parts]
    return unit, spaced


def _parts(node: ast.expr, values: dict[str, ast.expr]) -> tuple[list[ast.expr], bool]:
    """Those whose neighbours stay near each other in its value, and whether it spaces them."""
    match node:
        case ast.Name(id=name) if name in values:
            return [values[name]], False
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            return [node.left, node.right], False
        case ast.BinOp(op=ast.Mod(), left=part) | ast.Subscript(value=part):
            return [part], False
        case ast.Call(func=ast.Attribute(attr="to", value=part)):
            return [part], False
        case ast.Call(func=ast.Attribute(attr="multiple_of" | "max_contiguous"), args=[part, *_]):
            return [part], False
        case (
            ast.BinOp(op=ast.Mult(), left=ast.Constant(value=by), right=part)
            | ast.BinOp(op=ast.Mult(), left=part, right=ast.Constant(value=by))
        ):
            is_near = isinstance(by, int) and by <= MOST_FIELDS
            return [part] if is_near else [], by != 1
    return [], False
