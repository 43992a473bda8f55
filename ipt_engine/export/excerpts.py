"""One top-level definition cut out of its module, with its comments and without its type annotations."""

import ast
import re
import symtable
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAliasType

from ipt_engine.numerics import arrays

_ALIASES = frozenset(name for name, each in vars(arrays).items() if isinstance(each, TypeAliasType))
_EQUALS = re.compile(rb"\s*=\s*")
_CHECKER_COMMENT = re.compile(r"  # type: ignore.*")

# Offsets into the UTF-8 text, as the parser counts them, and what goes between them.
_Edit = tuple[int, int, bytes]


@dataclass(frozen=True)
class Excerpt:
    """`needs` are the global names that `text` uses, and `late_imports` the imports taken out of it."""

    text: str
    needs: tuple[str, ...]
    late_imports: tuple[ast.ImportFrom, ...]


def cut(
    lines: list[str], node: ast.stmt, takes_out: Callable[[ast.ImportFrom], bool], without: tuple[str, ...]
) -> Excerpt:
    """`without` names methods that a class should lose."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    while first and lines[first - 1].startswith("#"):
        first -= 1
    members = (each for each in getattr(node, "body", ()) if getattr(each, "name", "") in without)
    lost = {number for each in members for number in range(each.lineno - 1, each.end_lineno)}
    source = "\n".join(lines[n] for n in range(first, node.end_lineno or 0) if n not in lost).encode()
    tree = ast.parse(source)
    starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]
    late = tuple(each for each in ast.walk(tree) if isinstance(each, ast.ImportFrom) and takes_out(each))
    edits = [*_annotation_edits(tree, source, starts)]
    for each in late:
        start, end = _span(each, starts)
        alone = any(getattr(parent, "body", None) == [each] for parent in ast.walk(tree))
        whole_lines = starts[each.lineno], starts[(each.end_lineno or each.lineno) + 1], b""
        edits.append((start, end, b"pass") if alone else whole_lines)
    for start, end, replacement in sorted(edits, reverse=True):
        source = source[:start] + replacement + source[end:]
    text = _CHECKER_COMMENT.sub("", source.decode())
    return Excerpt(text, tuple(sorted(global_names(text))), late)


def global_names(source: str) -> set[str]:
    module = symtable.symtable(source, "excerpt", "exec")
    # The variables of a top-level comprehension are listed among the module's names.
    loops = (node.target for node in ast.walk(ast.parse(source)) if isinstance(node, ast.comprehension))
    looped = {node.id for target in loops for node in ast.walk(target) if isinstance(node, ast.Name)}
    assigned = {each.get_name() for each in module.get_symbols() if each.is_assigned()}
    return set(_globals(module)) - (assigned & looped)


def _span(node: ast.expr | ast.stmt | ast.arg, starts: list[int]) -> tuple[int, int]:
    return starts[node.lineno] + node.col_offset, starts[node.end_lineno or 0] + (node.end_col_offset or 0)


def _annotation_edits(tree: ast.AST, source: bytes, starts: list[int]) -> Iterator[_Edit]:
    fields = [each for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for each in node.body]
    for node in ast.walk(tree):
        if isinstance(node, ast.arg) and node.annotation:
            start, end = _span(node, starts)
            default = _EQUALS.match(source, end)
            yield start, default.end() if default else end, (node.arg + "=" * bool(default)).encode()
        elif isinstance(node, ast.FunctionDef) and node.returns:
            start, end = _span(node.returns, starts)
            yield source.rindex(b")", 0, start) + 1, source.index(b":", end), b""
        elif isinstance(node, ast.AnnAssign) and node not in fields:
            end = _span(node.annotation, starts)[1]
            yield _span(node.target, starts)[1], end, b"" if node.value else b": object"
        elif isinstance(node, ast.AnnAssign):
            # A dataclass needs its fields annotated, so these stay, less our names for array types.
            names = (each for each in ast.walk(node.annotation) if isinstance(each, ast.Name))
            yield from ((*_span(name, starts), b"object") for name in names if name.id in _ALIASES)


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _globals(inner)
