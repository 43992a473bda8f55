"""What a model's `fit` is given besides the table: values for each row, and rows to validate on."""

from collections.abc import Callable, Sized
from typing import Any

from sklearn import get_config
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import process_routing

from ipt_engine.numerics.arrays import Estimator, Integers, Matrix

Arguments = dict[str, Any]


def _is_for_validation(name: str) -> bool:
    return "eval_" in name or name.endswith("_val")


def has_validation(arguments: Arguments) -> bool:
    return any(map(_is_for_validation, arguments))


def of_rows(arguments: Arguments, rows: Integers, among: int) -> Arguments:
    """Those that have a value for each of `among` training rows, such as weights, are cut to `rows`."""
    cut = {
        name: _safe_indexing(value, rows)
        for name, value in arguments.items()
        if isinstance(value, Sized) and not isinstance(value, str | dict) and len(value) == among
        if not _is_for_validation(name) and not name.endswith("_features")
    }
    return arguments | cut


def routed_to(step: str, holder: Estimator, arguments: Arguments) -> Arguments:
    """The arguments of the holder's `fit` as its step gets them, with metadata routing on or off."""
    if get_config()["enable_metadata_routing"]:
        return dict(process_routing(holder, "fit", **arguments)[step].fit)
    return {name.removeprefix(f"{step}__"): value for name, value in arguments.items()}


def with_validation(arguments: Arguments, change: Callable[[Matrix, Any], tuple[Matrix, Any]]) -> Arguments:
    """`change` is applied to each table and target to validate on, in any booster's way of giving them."""
    changed = dict(arguments)
    if isinstance(given := arguments.get("eval_set"), list | tuple):
        pairs = given if all(isinstance(pair, list | tuple) for pair in given) else [given]
        changed["eval_set"] = [change(*pair) for pair in pairs]
    for X, y in (("X_val", "y_val"), ("eval_X", "eval_y")):
        if isinstance(arguments.get(X), tuple):
            changed[X], changed[y] = zip(*map(change, arguments[X], arguments[y], strict=True), strict=True)
        elif arguments.get(X) is not None:
            changed[X], changed[y] = change(arguments[X], arguments[y])
    return changed
