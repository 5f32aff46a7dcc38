"""Names and calls in Python's syntax tree, and how values flow from one name to another."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeGuard


def words_of(*roots: ast.AST | None, outside: tuple[str, ...] = ()) -> list[str]:
    """Names and attributes, in the order of the source, that lie `outside` some calls."""
    nodes = [node for root in filter(None, roots) for node in ast.walk(root)]
    hidden = {
        part for node in nodes if outside and is_call(node, outside) for part in ast.walk(node)
    }
    found = [
        (node.lineno, node.col_offset, node.id if isinstance(node, ast.Name) else node.attr)
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute) and node not in hidden
    ]
    return [word for *_, word in sorted(found)]


def is_call(node: ast.AST, names: tuple[str, ...]) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call):
        return False
    return getattr(node.func, "attr", getattr(node.func, "id", "")) in names


def has_call(root: ast.AST, names: tuple[str, ...]) -> bool:
    return any(is_call(node, names) for node in ast.walk(root))


def factors(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    """Each name that is multiplied, with the other factor."""
    for node in nodes:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for one, other in ((node.left, node.right), (node.right, node.left)):
                if isinstance(one, ast.Name):
                    yield one.id, other


def assigned(node: ast.Assign) -> list[tuple[ast.expr, ast.expr]]:
    """Each target with its value."""
    (target, *_), value = node.targets, node.value
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return [*zip(target.elts, value.elts, strict=False)]
    return [(target, value)]


def _flows(
    nodes: list[ast.AST], ended_by: tuple[str, ...] = ()
) -> list[tuple[list[str], list[str]]]:
    """The names that each assignment, loop or helper's argument sets, with those that it uses."""
    functions = {n.name: n.args.args for n in nodes if isinstance(n, ast.FunctionDef)}
    flows: list[tuple[list[str], list[str]]] = []
    for node in nodes:
        if isinstance(node, ast.Assign):
            pairs = assigned(node)
            flows += [(words_of(name), words_of(part, outside=ended_by)) for name, part in pairs]
        elif isinstance(node, ast.For):
            flows.append((words_of(node.target), words_of(*getattr(node.iter, "args", ())[:1])))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            given = zip(functions.get(node.func.id, ()), node.args, strict=False)
            flows += [([name.arg], words_of(value)) for name, value in given]
    return flows


def _reached(start: set[str], flows: list[tuple[list[str], list[str]]]) -> set[str]:
    found, size = set(start), -1
    while size < (size := len(found)):
        found |= {name for names, words in flows if found.intersection(words) for name in names}
    return found


def derived(nodes: list[ast.AST], seeds: set[str], ended_by: tuple[str, ...] = ()) -> set[str]:
    """The names whose values come from these names or calls."""
    return _reached(seeds, _flows(nodes, ended_by))


def sources_of(nodes: list[ast.AST], names: set[str]) -> set[str]:
    """The names that the values of these come from."""
    return _reached(names, [(words, set_) for set_, words in _flows(nodes)])
