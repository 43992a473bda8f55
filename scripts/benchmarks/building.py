"""Two workers against one: the same build of a synthetic corpus, timed from start-up to the last run."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import make_classification

from metadb.builder import BuildSettings, build, open_workers
from metadb.sources import read_folder
from metadb.store import read_experience


def write_corpus(folder: Path, datasets: int) -> None:
    for seed in range(datasets):
        X, y = make_classification(300 + 100 * (seed % 8), 12, n_informative=6, random_state=seed)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_parquet(folder / f"synthetic-{seed}.parquet")


def timed_build(folder: Path, db: Path, jobs: int) -> float:
    start = time.perf_counter()
    with open_workers(jobs) as workers:
        # Learning is left out: it runs once, in one process, however large the corpus is.
        report = build(db, read_folder(folder), BuildSettings(fresh=True, learn=False), workers)
    seconds = time.perf_counter() - start
    print(f"workers: {jobs}  runs: {report.runs}  failures: {len(report.failures)}  seconds: {seconds:.1f}")
    return seconds


def main(datasets: int = 8) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_corpus(folder, datasets)
        databases = {jobs: folder / f"{jobs}.sqlite" for jobs in (1, 2)}
        one, two = (timed_build(folder, db, jobs) for jobs, db in databases.items())
        # By their text, because an undefined error is NaN and so unequal to itself.
        first, second = ([repr(table.runs) for table in read_experience(db)] for db in databases.values())
        print(f"Two workers are {one / two:.2f}× one. Same results: {'yes' if first == second else 'NO'}.")
