"""Small seeded tables that are hard on preprocessing, and the rows that production may bring them."""

from dataclasses import replace
from functools import cache
from itertools import islice, product

import numpy as np
import pandas as pd

from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema, Table
from ipt_engine.tables.appearance import appearance_of
from ipt_engine.tables.kinds import Column
from ipt_engine.tables.target import Target, Task

WORDS = ["late", "parcel", "broken", "thanks", "refund", "quick", "never", "again", "box", "happy"]


def _table(columns, y, **kinds):
    # Not through the reader, which would leave out the columns that are constant or empty. A fold, or the
    # table that a saved sequence is fitted on next year, can still have them.
    schema = Schema(tuple((name, Kind(kinds.get(name, "numeric"))) for name in columns), names=tuple(columns))
    classes, codes = np.unique(y, return_inverse=True)
    raw = pd.DataFrame(columns)
    # The reader counts an infinity as a gap.
    gaps = (raw.isna() | raw.isin([np.inf])).sum()
    described = [Column(name, kind, gaps[name], "", used=True) for name, kind in schema.features]
    described.append(Column(schema.target, Kind.CATEGORICAL, 0, "", used=False))
    target = Target(codes, classes)
    schema = replace(schema, appearance=appearance_of(raw, described, {}, pd.Series(y), target))
    return Table(raw, target, np.arange(len(y)), schema, tuple(described))


def _gaps(values, random, share=0.15):
    return pd.Series(values).mask(random.random(len(values)) < share)


def mixed(random, rows=90):
    y = random.choice(3, rows, p=[0.55, 0.3, 0.15])
    days = pd.to_timedelta(random.uniform(0, 900, rows).round(2), unit="D")
    columns = {
        "size": _gaps(random.normal(size=rows) + y, random),
        "price": np.exp(2 * random.normal(size=rows) - y),
        "colour": _gaps(random.choice(["red", "green", "blue", "grey"], rows), random),
        "shop": [f"shop {number}" for number in random.integers(0, 12, rows) + 3 * y],
        "member": random.random(rows) < 0.4,
        "ordered": _gaps(pd.Timestamp("2020-01-01") + days, random),
        "remark": _gaps([" ".join(random.choice(WORDS, 5)) for _ in y], random),
    }
    columns["shipped"] = columns["ordered"] + pd.to_timedelta(np.arange(rows) % 11, unit="D")
    kinds = {"colour": "categorical", "shop": "categorical", "member": "boolean", "shipped": "date"}
    return _table(columns, np.array(["no", "maybe", "yes"])[y], ordered="date", remark="text", **kinds)


def extremes(random, rows=60):
    y = (random.random(rows) < 0.3).astype(int)
    columns = {
        "huge": random.normal(size=rows) * 1e300,
        "tiny": random.normal(size=rows) * 1e-300,
        "spike": np.where(np.arange(rows) == 7, 1e300, random.normal(size=rows) + y),
        "offset": 1e15 + random.integers(0, 4, rows),
        "zeros": np.where(random.random(rows) < 0.93, 0, random.normal(size=rows)),
        "faint": np.where(np.arange(rows) % 20 == 3, 1e9, random.normal(size=rows) * 1e-12),
        "infinite": np.where(random.random(rows) < 0.1, np.inf, -random.random(rows)),
    }
    return _table(columns, y)


def hollow(random, rows=40):
    nothing = np.full(rows, np.nan)
    columns = {
        "empty": nothing,
        "constant": np.full(rows, 3.0),
        "once": np.where(np.arange(rows) == 5, 2.0, nothing),
        "no level": nothing,
        "one level": ["same"] * rows,
        "no text": [""] * rows,
        "no date": nothing,
    }
    kinds = {"no level": "categorical", "one level": "categorical", "no text": "text", "no date": "date"}
    return _table(columns, np.arange(rows) % 4 == 0, **kinds)


def one_column(random, rows=40):
    y = (np.arange(rows) % 3 == 0).astype(int)
    return _table({"x": _gaps(random.normal(size=rows) + y, random)}, y)


def only_categories(random, rows=160):
    columns = {
        "few": _gaps(random.choice(list("abc"), rows), random),
        "many": [f"level {number}" for number in random.integers(0, 120, rows)],
    }
    return _table(columns, random.random(rows) < 0.3, few="categorical", many="categorical")


def _plain(random, y, width=2):
    columns = {f"x{n}": random.normal(size=len(y)) + y % 3 for n in range(width)}
    return _table({**columns, "kind": random.choice(list("abc"), len(y))}, y, kind="categorical")


def one_row_class(random):
    return _plain(random, np.array([0] * 25 + [1] + [2] * 12 + [3] * 2))


def fifty_classes(random):
    return _plain(random, np.concatenate([np.arange(100) % 50, np.zeros(10, dtype=int)]))


def seven_rows(random):
    return _plain(random, np.array([0, 1, 0, 0, 1, 0, 0]))


def wide(random):
    return _plain(random, (np.arange(15) % 3 == 0).astype(int), width=40)


def odd_names(random, rows=40):
    columns = {name: random.normal(size=rows) for name in ("a", "a__b", "0:1", 'it\'s "é"', "remainder")}
    columns["classifier"] = random.choice(["y", "y_z", "1:0", "nan "], rows)
    return _table(columns, np.arange(rows) % 3 == 0, classifier="categorical")


_MAKERS = (mixed, extremes, hollow, one_column, only_categories)
_MAKERS += (one_row_class, fifty_classes, seven_rows, wide, odd_names)
TABLES = {maker.__name__: maker for maker in _MAKERS}


@cache
def table_named(name, seed=0, task=Task.CLASSIFICATION, native=False, in_time=False):
    """A quantity is skewed and has zeros. In time, a date or else the first number is the clock."""
    random = np.random.default_rng(seed)
    table = TABLES[name](random)
    target, schema = table.target, replace(table.schema, task=task)
    if task is Task.REGRESSION:
        target = Target(np.exp(table.y % 3 + random.normal(size=len(table))).round())
        schema = replace(schema, appearance=replace(schema.appearance, labels="number"))
    if native:
        schema = replace(schema, default="native")
    numbers = [name for kind in (Kind.DATE, Kind.NUMERIC) for name, its in schema.features if its is kind]
    if in_time and numbers:
        clock = numbers[0]
        schema = replace(schema, order_by=clock, order_form=(schema.kinds[clock].value, ""), clocks=(clock,))
    return replace(table, target=target, schema=schema)


def production_rows(table, wild=True):
    """Two familiar rows, then rows of gaps, of unseen levels and of values far outside the training range."""
    surprises = {
        Kind.NUMERIC: [None, 0, 1e300, -1e300, np.inf, 1e-300, -12345.0],
        Kind.DATE: [None, "1970-01-01", "2250-12-31", "1700-01-01", "soon", None, "2020-06-01"],
    }
    if not wild:
        surprises[Kind.NUMERIC][2:6] = [250.5, -40, np.nan, 1e-3]
        surprises[Kind.DATE][4] = "2021-03-04 12:30"
    others = [None, "", "unseen", "žluťoučký", 7, None, "another one"]
    return pd.DataFrame(
        {
            name: pd.Series([*table.raw[name][:2], *surprises.get(kind, others)], dtype=object)
            for name, kind in table.schema.kinds.items()
        }
    )


def derivations(step, schema):
    """Some columns that the step can derive."""
    choices = [
        [name for name, kind in schema.kinds.items() if kind in kinds] for kinds in step.declaration.takes
    ]
    distinct = (names for names in product(*choices) if len(set(names)) == len(names))
    return [Derived(f"{step}{names}", step, names) for names in islice(distinct, 12)]


def places(method, schema):
    if method.takes:
        return []
    if not method.is_local:
        return [None]
    return [name for name, kind in schema.kinds.items() if kind in method.kinds]


def everywhere(schema, *steps):
    """The sequence with each step in every place that takes it, except that one column is never dropped."""
    sequence = Sequence(schema)
    for step in (Step.of(step) if isinstance(step, str) else step for step in steps):
        if step.declaration.takes:
            sequence = sequence.with_derived(*derivations(step, schema))
        columns = places(step.declaration, schema)[step.method == "drop" :]
        sequence = sequence.with_steps({column: [*sequence.steps(column), step] for column in columns})
    return sequence
