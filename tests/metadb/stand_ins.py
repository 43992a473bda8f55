"""Instant stand-ins for studying and learning, and small corpora. Worker processes import this module."""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ipt_engine.methods.step import Step
from metadb.builder import Procedures
from metadb.metafeatures.measures import MetaFeatures
from metadb.store import read_experience
from metadb.store.provenance import Versions
from metadb.store.records import METRICS, Effect, Probe, Run

VERSIONS = Versions(1, ("rows", "classes"), ("missing", "distinct"), 1)


def fingerprint(table):
    """A number that differs for other rows, and that survives both 32 bits and four decimals."""
    return int(pd.util.hash_pandas_object(table.raw).sum() % 9973)


def study(table, model, effort):
    """A column's name tells the run how to go wrong, for the tree alone."""
    columns = list(table.schema.kinds)
    if model == "tree":
        if "raises" in columns:
            raise ZeroDivisionError(f"no luck in {Path(__file__).resolve()}")
        if "crashes" in columns:
            os.kill(os.getpid(), signal.SIGKILL)
        if "hangs" in columns:
            time.sleep(600)
        if "waits" in columns:
            gate = Path(table.classes[0])
            gate.with_name(f"{os.getpid()}.pid").touch()
            while not gate.exists():
                time.sleep(0.02)
    rng = np.random.default_rng([fingerprint(table), effort.seed, len(model)])
    probes = [Probe("step", "log", column, Step.of("log"), effects(rng)) for column in columns * 10]
    baseline = {"accuracy": fingerprint(table) / 10_000}
    return Run(model, len(table), effort.evaluations, baseline, effects(rng), tuple(probes))


def effects(rng):
    return {
        metric: Effect(round(rng.normal(0, 0.02), 4), round(rng.uniform(0, 0.02), 4)) for metric in METRICS
    }


def characterise(table):
    typed = table.typed()
    attributes = np.column_stack([typed.isna().sum(), typed.nunique()]).astype(float)
    return MetaFeatures(np.array([len(table), fingerprint(table)], float), tuple(typed.columns), attributes)


def learn(experience):
    runs = sum(len(table.runs) for table in experience)
    return {"names": np.array([table.name for table in experience]), "runs": np.array(runs)}


def characterise_anew(table):
    features = characterise(table)
    return replace(features, dataset=-features.dataset)


PROCEDURES = Procedures(study, characterise, learn, VERSIONS)
UPGRADED = replace(PROCEDURES, characterise=characterise_anew, versions=replace(VERSIONS, features=2))


def make_frame(seed=0, rows=100, extra="c", labels=("no", "yes")):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows)).round(3)
    label = np.array(labels)[(a + rng.normal(size=rows) > 0.3).astype(int)]
    return pd.DataFrame({"a": a, "b": b, extra: rng.choice(["red", "green", "blue"], rows), "label": label})


def make_sales(rows=240):
    """In shuffled rows. Sales multiply with the size and rise at weekends."""
    rng = np.random.default_rng(0)
    days, size = (
        pd.Timestamp("2021-01-04") + pd.to_timedelta(rng.permutation(rows), "D"),
        rng.normal(size=rows),
    )
    sales = 1000 * np.exp(size + 0.8 * (days.day_of_week > 4) + rng.normal(0, 0.1, rows))
    shop = rng.choice([f"shop {letter}" for letter in "abcdefghijkl"], rows)
    return pd.DataFrame(
        {"day": days.astype(str), "shop": shop, "size": size.round(3), "sales": sales.round(1)}
    )


def write_corpus(folder, **rows):
    folder.mkdir(exist_ok=True)
    for name, count in rows.items():
        make_frame(list(name.encode()), count).to_csv(folder / f"{name}.csv", index=False)
    return folder


def contents(path, versions=VERSIONS):
    """All the experience, in a form that compares by value."""
    return [
        (
            t.name,
            t.family,
            t.features.columns,
            t.features.dataset.tolist(),
            t.features.attributes.tolist(),
            t.runs,
        )
        for t in read_experience(path, versions)
    ]
