"""Every system by name, with all that its scores depend on."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path

from joblib import hash as digest

from scripts.benchmarks.ours import BUDGETED, INSTANT
from scripts.benchmarks.peers import PEERS
from scripts.benchmarks.protocol.baseline import baseline
from scripts.benchmarks.protocol.measuring import Fitted

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
NAMES = ("baseline", *PEERS, *INSTANT, *(f"{name}:SECONDS" for name in BUDGETED))
_PROTOCOL = (HERE / "protocol",)
# The shipped database is a file of `metadb`.
_PRODUCT = (HERE / "ours.py", HERE / "review.py", ROOT / "ipt_engine", ROOT / "metadb", ROOT / "recommender")
_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
_PRODUCT_LIBRARIES = ("imbalanced-learn", "minisom", "pymfe")


@dataclass(frozen=True)
class System:
    name: str
    fit: Callable[..., Fitted]
    sources: tuple[Path, ...] = _PROTOCOL
    libraries: tuple[str, ...] = _LIBRARIES
    each_step: bool = False

    def version(self) -> str:
        """Of the sources as they are on disk now. Where the clone lies makes no difference."""
        files = [
            (path.relative_to(source).as_posix(), path.read_bytes())
            for source in self.sources
            for path in ([source] if source.is_file() else sorted(source.rglob("*")))
            if path == source or path.suffix in (".py", ".sql", ".sqlite")
        ]
        return digest((files, [metadata.version(library) for library in self.libraries], self.each_step))


def find_system(name: str, db: Path | None = None, each_step: bool = False) -> System:
    """`db` is a meta-database for our systems to use in place of the shipped one.

    With `each_step`, they also leave out each of their steps in turn.
    """
    if name == "baseline":
        return System(name, baseline)
    if name in PEERS:
        libraries = (*_LIBRARIES, "skrub") if name == "skrub" else _LIBRARIES
        return System(name, PEERS[name], (*_PROTOCOL, HERE / "peers.py"), libraries)
    kind, _, seconds = name.partition(":")
    if name in INSTANT:
        fit = INSTANT[name]
    elif kind in BUDGETED and re.fullmatch(r"\d*\.?\d+", seconds):
        fit = partial(BUDGETED[kind], time_budget=float(seconds))
    else:
        raise ValueError(f"unknown system {name!r}; choose from {', '.join(NAMES)}")
    sources = (*_PROTOCOL, *_PRODUCT, *([db] if db else []))
    libraries = (*_LIBRARIES, *_PRODUCT_LIBRARIES)
    return System(name, partial(fit, db=db, each_step=each_step), sources, libraries, each_step)
