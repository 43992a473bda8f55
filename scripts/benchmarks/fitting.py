"""What the top suggestion costs to fit and to keep, against the default."""

import io
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind
from recommender import suggest
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.ours import told
from scripts.benchmarks.protocol.models import make_model
from scripts.benchmarks.protocol.suites import Rows, read_suite
from scripts.benchmarks.tables import Shape, mixed
from scripts.benchmarks.timing import in_turns

SIZES = (2000, 20_000, 200_000)
# These models alone would take many minutes on more.
_MOST_ROWS = {"svm": 20_000, "forest": 50_000}


def bytes_beside(pipeline, model) -> int:
    """The size of the pickle without the fitted model, in whatever wrapper that lies."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part):
            return "model" if isinstance(part, type(model)) else None

    Pickler(file := io.BytesIO()).dump(pipeline)
    return file.tell()


def _tables(sizes: tuple[int, ...], raw: Path | None, split: str, every: int) -> Iterator[tuple[str, Rows]]:
    for rows in sizes:
        yield "synthetic classes", Rows(*mixed(Shape(rows)), "classification")
        X, bands = mixed(Shape(rows, classes=100))
        yield "synthetic quantity", Rows(X, 1.03**bands, "regression")
    given = [each for each in read_suite("raw", raw, split) if each.rows >= sizes[0]] if raw else []
    for dataset in given[::every]:
        yield dataset.name, replace(dataset, rows=sizes[-1]).read()


def _costs(table: Rows, family: str, db: Path | None) -> dict[str, float] | None:
    """None for a table with text, whose vocabulary has to be kept."""
    model = make_model(family, table.task)
    sequence = suggest(table.X, table.y, model=model, db=db, **told(table))[0].sequence
    if Kind.TEXT in sequence.schema.kinds.values():
        return None
    ours, default = (each.to_pipeline(model) for each in (sequence, Sequence(sequence.schema)))
    mine, usual = in_turns([ours.fit, default.fit], table.X, table.y, turns=3 if len(table.y) < 10_000 else 1)
    megabytes = bytes_beside(ours, model) / 1e6
    return {
        "steps": len(list(sequence)),
        "s": mine,
        "default's s": usual,
        "ratio": mine / usual,
        "MB": megabytes,
    }


def main(quick: bool, models: list[str], raw: Path | None, split: str, every: int, db: Path | None) -> None:
    cases = [
        ({"table": name, "rows": f"{len(table.y):,}", "model": family}, costs)
        for name, table in _tables(SIZES[: 1 if quick else None], raw, split, every)
        for family in models
        if len(table.y) <= _MOST_ROWS.get(family, SIZES[-1]) and (costs := _costs(table, family, db))
    ]
    worst = {name: max(costs[name] for _, costs in cases) for name in ("ratio", "MB")}
    print_table(
        "Fitting the top suggestion against the default, and its pickle's size beside the model",
        [
            case | {name: f"{value:.3g}" for name, value in costs.items()}
            for case, costs in [*cases, ({"table": "the worst"}, worst)]
        ],
    )
