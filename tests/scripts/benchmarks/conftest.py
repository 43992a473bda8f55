import numpy as np
import pandas as pd
import pytest

from scripts.benchmarks.protocol.suites import read_suite


def table(rows, task="regression"):
    random = np.random.default_rng(0)
    x = random.standard_normal(rows)
    return pd.DataFrame(
        {
            "row": np.arange(rows),
            "x": x,
            "shop": random.integers(40, size=rows).astype(str),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(20, size=rows), "D"),
            "target": x**2 + 2 * x if task == "regression" else np.where(x > 1, "yes", "no"),
        }
    )


@pytest.fixture
def folder(tmp_path):
    """A corpus that can stand for either kind, with a table for each way to split."""
    entries = [
        {"name": "plain", "rows": 200},
        {"name": "long", "rows": 16_000, "split": "test"},
        {"name": "classes", "rows": 200, "task": "classification"},
        {"name": "grouped", "rows": 200, "group": "shop"},
        {"name": "ordered", "rows": 210, "order_by": "day"},
        {"name": "reported", "rows": 103, "task": "classification", "split": "published"},
    ]
    entries = [{"task": "regression", "split": "train"} | entry for entry in entries]
    for entry in entries:
        frame = table(entry["rows"], entry["task"])
        frame.loc[:9, "day"] = pd.NaT
        frame.to_parquet(tmp_path / f"{entry['name']}.parquet")
    pd.DataFrame(entries).to_csv(tmp_path / "manifest.csv", index=False)
    return tmp_path


@pytest.fixture
def dataset(folder):
    def find(name, suite="raw", split="train", most_rows=None):
        return {each.name: each for each in read_suite(suite, folder, split, most_rows)}[name]

    return find
