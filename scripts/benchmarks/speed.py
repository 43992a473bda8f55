"""The sections that time things, on synthetic tables. Run them on an otherwise idle machine."""

import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from ipt_engine.fitness.evaluator import Evaluator, Trial
from ipt_engine.fitness.folds import make_folds
from ipt_engine.models.differences import difference
from ipt_engine.models.families import FAMILIES
from ipt_engine.question import pose
from ipt_engine.search.exploration import FIRST_ROWS
from ipt_engine.tables import make_table
from recommender import search, suggest
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.tables import numeric
from scripts.benchmarks.timing import in_turns, seconds

_CANDIDATES = 60


def _race(table, model: str, sequences) -> None:
    """As a search with no clock does, from an empty cache: on a sample, with stand-ins, and racing."""
    folds = make_folds(question := pose(table, model=model, readable=True))
    evaluator, errors = Evaluator(question, folds), question.model.family.luck
    splits = folds.for_search(0, min(folds.training_rows, FIRST_ROWS))
    leader = evaluator.measure(Trial(sequences[0], splits))
    for sequence in sequences[1:]:
        raced = evaluator.measure(
            Trial(sequence, splits, leader.steering, near=leader.solutions, errors=errors)
        )
        if len(raced.steering) == len(splits):
            lead = difference(raced.steering, leader.steering)
            leader = raced if lead.mean > errors * lead.error else leader


def _measure_in_full(table, model: str, sequences, cv) -> None:
    """From an empty cache, on the same folds and rows as scikit-learn and with the real classifier."""
    folds = make_folds(question := pose(table, model=model, cv=cv))
    evaluator = Evaluator(question, folds)
    for sequence in sequences:
        evaluator.measure(Trial(sequence, folds.for_search(0, len(table)), stand_in=False))


def _speed_ups(shape, model: str, timed: int, folds: int) -> dict[str, str]:
    X, y = numeric(*shape)
    history = search(X[:1000], y[:1000], model, None, _CANDIDATES).history
    sequences = list(dict.fromkeys(entry.sequence for entry in history if not entry.failure))
    cv = [(np.flatnonzero(np.arange(len(y)) % 5 != k), np.arange(k, len(y), 5)) for k in range(folds)]
    sample = sequences[len(sequences) // (2 * timed) :: len(sequences) // timed][:timed]
    plain = sum(seconds(cross_val_score, each.to_pipeline(model), X, y, cv=cv) for each in sample)
    table, each = make_table(X, y), plain / len(sample)
    raced = seconds(_race, table, model, sequences) / len(sequences)
    in_full = sequences if folds == 5 else sample
    full = seconds(_measure_in_full, table, model, in_full, cv) / len(in_full)
    return {
        "as in a search": f"{each * 5 / folds / raced:.0f}×",
        "same rows, no racing": f"{each / full:.1f}×",
    }


def judging(quick: bool) -> None:
    """Judging a real search's candidates, against cross_val_score on their pipelines."""
    # scikit-learn would need hours for every candidate on the longer table, so it times an even sample of
    # them, on 5 folds or on the first.
    cases = [((500, 10), 6, 5), ((5000, 30), 4, 1)]
    rows = [
        {"table": f"{shape[0]:,}×{shape[1]}", "model": model} | _speed_ups(shape, model, timed, folds)
        for shape, timed, folds in cases[: 1 if quick else None]
        for model in FAMILIES
    ]
    print_table("Judging candidates, as a multiple of cross_val_score's speed", rows)


class _SlowWhenWide(KNeighborsClassifier):
    def fit(self, X, y):
        time.sleep(600 if X.shape[1] > 10 else 0)
        return super().fit(X, y)


def _watched_search(rows: int, columns: int, budget: float) -> dict[str, object]:
    X, y = numeric(rows, columns)
    peak, done, me = [0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.2):
            try:
                # Proportional sizes, so that pages shared with a forked worker count once.
                peak.append(sum(each.memory_full_info().pss for each in (me, *me.children(recursive=True))))
            except psutil.Error:
                continue

    threading.Thread(target=watch).start()
    result = search(X, y, time_budget=budget)
    done.set()
    memory = f"{max(peak) / 1e6:,.0f} MB (table {X.size * 8 / 1e6:,.0f} MB)"
    return {"case": f"{rows:,}×{columns:,}", "budget": budget, **_took(result), "peak memory": memory}


def _took(result) -> dict[str, object]:
    return {
        "seconds": f"{result.seconds:.1f}",
        "evaluations": result.evaluations,
        "gain": "not measured in full" if result.gain is None else f"{100 * result.gain:+.1f}",
    }


def budgets(quick: bool) -> None:
    """Two cores against one, a candidate that hangs, and the largest tables."""
    X, y = numeric(2000, 20)
    search(X, y, time_budget=1)
    rows = [
        {"case": f"2,000×20, tree, the same candidates on {jobs} core(s)", "budget": "none"}
        | _took(search(X, y, "tree", None, 400, warm_start=False, n_jobs=jobs))
        for jobs in (1, 2)
    ]
    hanging = search(*numeric(500, 10), _SlowWhenWide(), time_budget=5)
    rows.append({"case": "wide candidates hang", "budget": 5, **_took(hanging)})
    for shape in () if quick else ((1_000_000, 50), (2000, 5000)):
        with ProcessPoolExecutor(1, get_context("spawn"), initializer=_use_default_start_method) as fresh:
            rows.append(fresh.submit(_watched_search, *shape, 60).result())
    print_table("Budgets", rows)


def _use_default_start_method() -> None:
    import multiprocessing

    multiprocessing.set_start_method(multiprocessing.get_all_start_methods()[0], force=True)


def latency() -> None:
    """`suggest` in a running process, and `ipt suggest` as a whole."""
    from pymfe.mfe import MFE

    rows = []
    for shape in ((1000, 20), (10_000, 50), (100_000, 50), (1_000_000, 50), (2000, 5000)):
        X, y = numeric(*shape)
        ours = seconds(suggest, X, y, repeats=3 if shape[1] > 100 else 15)
        rows.append({"case": f"suggest, {shape[0]:,}×{shape[1]:,}", "ms": f"{1000 * ours:.0f}"})
        if shape[0] == 10_000:
            theirs = seconds(lambda X, y: MFE().fit(X, y).extract(), X.to_numpy(), y)
            rows[-1]["beside"] = f"pymfe's default extraction: {1000 * theirs:.0f} ms"
    with tempfile.TemporaryDirectory() as folder:
        X, y = numeric(500, 10)
        X.assign(label=y).to_csv(path := Path(folder, "small.csv"), index=False)
        commands = (["-m", "recommender", "suggest", path], ["-c", "import pandas, sklearn.linear_model"])
        runs = [
            partial(subprocess.run, [sys.executable, *each], check=True, capture_output=True)
            for each in commands
        ]
        ours, theirs = in_turns(runs, turns=7)
    beside = f"importing pandas and scikit-learn's linear models: {1000 * theirs:.0f} ms"
    print_table(
        "Latency", [*rows, {"case": "ipt suggest, 500×10", "ms": f"{1000 * ours:.0f}", "beside": beside}]
    )
