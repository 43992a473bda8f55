import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsRegressor

from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from scripts.benchmarks import fitting, own_corpus
from scripts.benchmarks.__main__ import main
from scripts.benchmarks.own_corpus import region


def printed_rows(*arguments):
    output = CliRunner().invoke(main, arguments, catch_exceptions=False).stdout
    return [line.strip("| ").split(" | ") for line in output.splitlines() if line.startswith("|")][2:]


def test_the_size_beside_the_model_leaves_out_the_rows_that_the_model_keeps():
    table, model = region(0, "regression", 3000), KNeighborsRegressor()
    sequence = Sequence(make_table(table.X, table.y).schema).with_steps({None: [Step.of("z_score_target")]})
    pipeline = sequence.to_pipeline(model).fit(table.X, table.y)
    assert 1000 < fitting.bytes_beside(pipeline, model) < len(pickle.dumps(pipeline)) - 3000 * 16 * 4


def test_fitting_lists_synthetic_and_given_tables_and_the_worst(folder, monkeypatch):
    monkeypatch.setattr(fitting, "SIZES", (200, 300))
    rows = printed_rows("fitting", "--quick", "--models", "linear", "--raw", folder, "--every", "3")
    assert [row[0] for row in rows] == [
        "synthetic classes",
        "synthetic quantity",
        "classes",
        "plain",
        "the worst",
    ]
    assert float(rows[-1][-1]) == max(float(row[-1]) for row in rows[:-1])


def test_the_regions_share_faint_effects_of_gaps():
    table = region(3, "regression", 20_000)
    signals = [np.corrcoef(table.X[name].isna(), table.y)[0, 1] for name in table.X if "check" in name]
    assert 0.04 < min(signals) < max(signals) < 0.17


def test_own_corpus_scores_on_regions_that_the_build_never_saw(monkeypatch):
    built, scored = [], []

    def build(db, corpus, settings, workers, base):
        built.extend(pd.read_parquet(source.path).iloc[0, 0] for source in corpus.sources)
        db.write_bytes(base.read_bytes())
        return SimpleNamespace(runs=0, seconds=0, failures=())

    def suggested(train, model, db, real=own_corpus.suggested):
        scored.append((train.X.iloc[0, 0], db.name))
        return real(train, model, db=db)

    monkeypatch.setattr(own_corpus, "build", build)
    monkeypatch.setattr(own_corpus, "suggested", suggested)
    rows = printed_rows("own-corpus", "--regions", "2", "--left-out", "2")
    assert [row[-2:] for row in rows] == [["0.0 ± 0.0", "0, 0"]] * 2
    assert [name for _, name in scored] == ["shipped.sqlite", "own.sqlite"] * 4
    assert len({*built, *(cell for cell, _ in scored)}) == 8
