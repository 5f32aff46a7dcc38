"""Along which of its block sizes a Triton kernel's addresses are contiguous."""

import ast
from dataclasses import dataclass

from ncu_topdown.text.syntax import is_call, words_of

MOST_FIELDS = 8  # that are interleaved; a larger literal is the length of a row
MAX_DEPTH = 24  # of an address, through its names
MAX_PARTS = 2000  # that are looked at for one address


@dataclass(frozen=True)
class Strides:
    """The sizes of an address's `tl.arange`s, by what a step along each does to it."""

    unit: frozenset[str] = frozenset()
    spaced: frozenset[str] = frozenset()  # a literal multiplies it, as for interleaved fields


def of_address(address: ast.expr, nodes: list[ast.AST]) -> Strides:
    """A stride that is an argument may be 1 or not, so its size is in neither set."""
    values = {
        target.id: node.value
        for node in reversed(nodes)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=parts)):
                pairs = zip(names, parts, strict=False)
                values |= {name.id: part for name, part in pairs if isinstance(name, ast.Name)}
    found: dict[bool, set[str]] = {False: set(), True: set()}
    pending = [(address, False, 0)]
    for node, is_spaced, depth in pending:
        if is_call(node, ("arange",)):
            # A literal size is a side too, though no knob.
            found[is_spaced].update(words_of(*node.args[1:]) or [""])
        elif depth < MAX_DEPTH and len(pending) < MAX_PARTS:
            parts, spaces = _parts(node, values)
            pending += [(part, is_spaced or spaces, depth + 1) for part in parts]
    return Strides(frozenset(found[False]), frozenset(found[True]))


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
