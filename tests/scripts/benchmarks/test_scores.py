from importlib import metadata

import pandas as pd
import pytest

from metadb.store import SHIPPED
from scripts.benchmarks.protocol.baseline import baseline
from scripts.benchmarks.scores import Case, gather_scores
from scripts.benchmarks.systems import ROOT, System, find_system


@pytest.fixture
def source(tmp_path):
    (tmp_path / "package").mkdir()
    (path := tmp_path / "package" / "module.py").write_text("a = 1")
    return path


@pytest.fixture
def fits(dataset, source, tmp_path):
    """Gathers the scores of some seeds, and says how many of them had to be measured."""

    def count(seeds=(0,), model="linear", most_rows=None, meanwhile=lambda: None):
        calls = []

        def fit(train, model):
            calls.append(meanwhile())
            return baseline(train, model)

        system, table = System("counted", fit, (source.parent,)), dataset("plain", most_rows=most_rows)
        scores = gather_scores([Case(system, model, table, seed) for seed in seeds], tmp_path / "cache")
        assert all(score.error > 0 for score in scores.values())
        return len(calls)

    return count


def test_a_run_goes_on_where_it_was(fits):
    assert [fits([0]), fits([0, 1, 2]), fits([0, 1, 2])] == [1, 2, 0]


def test_no_stale_score_is_used(fits, source, folder, monkeypatch):
    assert [fits(), fits(model="tree"), fits(most_rows=100)] == [1, 1, 1]
    source.write_text("a = 2")
    assert fits() == 1
    source.with_name("shipped.sqlite").write_bytes(b"rules")
    assert fits() == 1
    pd.read_parquet(folder / "plain.parquet").assign(x=0.0).to_parquet(folder / "plain.parquet")
    assert fits() == 1
    monkeypatch.setattr(metadata, "version", lambda library: "99")
    assert fits() == 1
    source.with_suffix(".pyc").write_bytes(b"compiled")
    assert fits() == 0


def test_a_score_is_not_kept_if_the_code_changed_while_it_was_measured(fits, source):
    fits(meanwhile=lambda: source.write_text("a = 2"))
    source.write_text("a = 1")
    assert fits() == 1


@pytest.mark.parametrize(
    ("name", "is_ours"), [("baseline", False), ("skrub", False), ("suggest", True), ("search:10", True)]
)
def test_only_our_systems_depend_on_the_product(name, is_ours, tmp_path):
    sources = find_system(name, db := tmp_path / "own.sqlite").sources
    for file in (SHIPPED, db, ROOT / "ipt_engine/question.py", ROOT / "recommender/suggesting.py"):
        assert any(file.is_relative_to(source) for source in sources) == is_ours
    assert ROOT / "scripts/benchmarks/protocol" in sources
