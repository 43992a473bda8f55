"""The imports and embedded definitions of a script, gathered by following the names that it uses."""

import ast
import builtins
import inspect
import keyword
import pickle
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from graphlib import TopologicalSorter
from importlib.metadata import distributions
from importlib.util import find_spec, resolve_name
from itertools import count
from pathlib import Path
from typing import Any

from ipt_engine.export.excerpts import Excerpt, cut

_OUR_PACKAGES = ("ipt_engine", "metadb", "recommender")
# A model of the user's may be a pipeline of imbalanced-learn's, within one of scikit-learn's.
_RENAMED = {("imblearn.pipeline", "Pipeline"): "ResamplingPipeline"}
# A script does not name its features, so our classes lose these methods and get a shorter base class.
_NAMING = ("_names", "get_feature_names_out")
_STAND_INS = {("ipt_engine.methods.base", "MatrixTransformer"): "ipt_engine.export.embedded"}
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class NotExportable(Exception):
    """Says what cannot be written as source."""


@dataclass(frozen=True, eq=False)
class Module:
    """Source text, and the top-level statement that binds each name."""

    name: str
    package: str
    lines: list[str]
    bindings: dict[str, ast.stmt]

    @classmethod
    def parse(cls, name: str, source: str, package: str = "") -> Module:
        bindings = {bound: node for node in ast.parse(source).body for bound in _bound_by(node)}
        return cls(name, package, source.split("\n"), bindings)

    @property
    def is_ours(self) -> bool:
        return self.name.partition(".")[0] in _OUR_PACKAGES

    def origin(self, node: ast.ImportFrom) -> str:
        return resolve_name("." * node.level + (node.module or ""), self.package)


class Namespace:
    """Installed libraries are imported. Our code and the user's own are embedded."""

    def __init__(self, reserved: tuple[str, ...]) -> None:
        self._meanings = dict.fromkeys(reserved, "")
        self._imports: set[tuple[str, str]] = set()
        self._excerpts: dict[Module, dict[int, str]] = defaultdict(dict)
        self._comes_after: dict[Module, dict[Module, None]] = defaultdict(dict)
        self._visited: set[tuple[Module, str]] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._meanings

    def fresh(self, wanted: str) -> str:
        """A name like the `wanted` one that means nothing yet."""
        wanted = re.sub(r"\W|^(?=\d)", "_", wanted, flags=re.ASCII)
        names = (f"{wanted}{number}" if number > 1 else wanted for number in count(1))
        name = next(
            each for each in names if not (each in self or hasattr(builtins, each) or keyword.iskeyword(each))
        )
        self._meanings[name] = ""
        return name

    def refer(self, thing: Any) -> str:
        """The name by which the script can use a class or a function."""
        name = str(getattr(thing, "__qualname__", None) or getattr(thing, "__name__", ""))
        home = pickle.whichmodule(thing, name) if name.isidentifier() else ""  # type: ignore[attr-defined]
        if getattr(sys.modules.get(home), name, None) is not thing:
            raise NotExportable(f"{name or type(thing).__name__} is not defined at the top level of a module")
        if home == "builtins":
            return name
        home = "operator" if home == "_operator" else home
        if _is_embedded(home):
            self.require(_load(home), name)
            return name
        parts = home.split(".")
        parents = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        public = next(parent for parent in parents if vars(sys.modules[parent]).get(name) is thing)
        self._import(public, ast.alias(name, _RENAMED.get((public, name))))
        return _RENAMED.get((public, name), name)

    def require(self, module: Module, name: str) -> None:
        """Make `name` mean in the script what it means in `module`."""
        if (module, name) in self._visited:
            return
        self._visited.add((module, name))
        node = module.bindings.get(name)
        if isinstance(node, ast.Import | ast.ImportFrom):
            self._follow(module, node, name)
        elif node is not None:
            excerpt = _excerpt(module, node)
            self._claim(name, _meaning(excerpt.text))
            self._excerpts[module][node.lineno] = excerpt.text
            late = {bound: each for each in excerpt.late_imports for bound in _bound_by(each)}
            for needed in excerpt.needs:
                if needed in late:
                    self._follow(module, late[needed], needed, late=True)
                else:
                    self.require(module, needed)
        elif not hasattr(builtins, name):
            raise NotExportable(f"{name} has no plain definition in {module.name}")

    @property
    def libraries(self) -> set[str]:
        """The packages imported at the top, less the standard library."""
        return {_package(origin, name) for origin, name in self._imports} - sys.stdlib_module_names

    def imports(self) -> str:
        """In isort's order."""
        statements = defaultdict(list)
        for origin, text in sorted(self._imports, key=lambda each: _import_order(each[1])):
            # A module, and a name that gets another, have statements of their own.
            statements[origin, text if not origin or " as " in text else ""].append(text)
        sections: dict[bool, list[str]] = {True: [], False: []}
        for (origin, _), texts in sorted(
            statements.items(), key=lambda each: (each[0][0].lower(), _import_order(each[1][0]))
        ):
            statement = f"from {origin} import {', '.join(texts)}" if origin else f"import {texts[0]}"
            sections[_package(origin, texts[0]) in sys.stdlib_module_names].append(statement)
        return "\n\n".join("\n".join(lines) for lines in sections.values() if lines)

    def definitions(self) -> list[str]:
        """In an order in which they can run: each module's after those of the modules that it imports."""
        graph = {module: self._comes_after[module] for module in [*self._excerpts, *self._comes_after]}
        texts: dict[str, str] = {}
        for module in TopologicalSorter(graph).static_order():
            for _, text in sorted(self._excerpts[module].items()):
                texts.setdefault(_meaning(text), text)
        return list(texts.values())

    def _follow(
        self, module: Module, node: ast.Import | ast.ImportFrom, name: str, late: bool = False
    ) -> None:
        alias = node.names[_bound_by(node).index(name)]
        origin = module.origin(node) if isinstance(node, ast.ImportFrom) else ""
        if not _is_embedded(origin or alias.name):
            self._import(origin, alias)
        elif origin and not alias.asname:
            source = _load(_STAND_INS.get((origin, name), origin) if module.is_ours else origin)
            self.require(source, name)
            if not late:
                self._comes_after[module][source] = None
        else:
            raise NotExportable(f"{module.name} imports {alias.name} as a module or under another name")

    def _import(self, origin: str, alias: ast.alias) -> None:
        text = ast.unparse(alias)
        self._claim(alias.asname or alias.name, f"{origin} {text}")
        self._imports.add((origin, text))

    def _claim(self, name: str, meaning: str) -> None:
        if self._meanings.setdefault(name, meaning) != meaning:
            raise NotExportable(f"the script would need two different things named {name}")


# Each script needs most of the same definitions, and several times.
@lru_cache(maxsize=512)
def _excerpt(module: Module, node: ast.stmt) -> Excerpt:
    without = _NAMING if module.is_ours else ()
    return cut(module.lines, node, lambda each: _is_embedded(module.origin(each)), without)


@lru_cache(maxsize=512)
def _meaning(text: str) -> str:
    return ast.dump(ast.parse(text))


def _import_order(text: str) -> tuple[bool, bool, str]:
    """Constants, then classes, then the rest."""
    name = text.split()[0]
    return not name.isupper(), not name[0].isupper(), name.lower()


def _package(origin: str, name: str) -> str:
    return (origin or name).split()[0].partition(".")[0]


def _bound_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.TypeAlias):
        return [node.name.id]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
    return []


@cache
def _is_embedded(module_name: str) -> bool:
    package = module_name.partition(".")[0]
    if package in (*_OUR_PACKAGES, "__main__"):
        return True
    if package in sys.stdlib_module_names:
        return False
    loaded = sys.modules.get(module_name)
    file = getattr(loaded, "__file__", None) if loaded else getattr(find_spec(package), "origin", None)
    return file is not None and not _is_installed(Path(file))


def _is_installed(file: Path) -> bool:
    """In any environment, since a .pth file can lend another's libraries, or by `pip --target`."""
    if _LIBRARY_FOLDERS.intersection(file.parts):
        return True
    folders = [folder for folder in sys.path if file.is_relative_to(folder or ".")]
    # Only an installed distribution has a RECORD. One that is being edited lists its sources elsewhere.
    installed = (each for each in distributions(path=folders) if each.read_text("RECORD"))
    return any(file == each.locate() for distribution in installed for each in distribution.files or ())


@cache
def _load(module_name: str) -> Module:
    __import__(module_name)
    module = sys.modules[module_name]
    try:
        return Module.parse(module_name, inspect.getsource(module), module.__package__ or "")
    except OSError, TypeError:
        where = "a notebook or prompt" if module_name == "__main__" else module_name
        raise NotExportable(f"it is defined in {where}. Move it to a .py file and import it") from None
