"""The accuracy protocol: which rows a system sees, how it is scored, and a cache to resume from."""

import json
import os
import sys
import time
import warnings
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib import hash as digest
from sklearn.model_selection import train_test_split

from ipt_engine.sequences.sequence import Sequence
from scripts.benchmarks.systems import run_system

CACHE = Path(__file__).parents[2] / ".benchmark"
# `train` sets to iterate on, with a database that has none of their families.
DEVELOPMENT = """
    anneal autos bank-marketing body-performance breast-cancer-ljubljana car-evaluation churn
    contraceptive-method credit-approval cylinder-bands dermatology diabetic-retinopathy ecoli electricity
    eucalyptus flags heart-failure hepatitis ionosphere loan-eligibility mfeat-morphological musk nasa-kc1
    parkinsons phishing-websites pima-diabetes qsar-biodeg satellite segment sonar spambase
    student-performance thyroid-sick vertebral-column vowel wine-quality-red yeast
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Case:
    system: str
    model: str
    dataset: str
    seed: int = 0


@dataclass(frozen=True)
class Score:
    """`hits` has a 0 or 1 for each test row. A failure gets every row wrong."""

    hits: str
    seconds: float
    failure: str = ""
    said: dict[str, float] = field(default_factory=dict)

    @property
    def rows(self) -> np.ndarray:
        return np.frombuffer(self.hits.encode(), np.uint8) - 48.0


@dataclass(frozen=True)
class Corpus:
    folder: Path
    db: Path | None = None
    jobs: int = 1
    quick: bool = False

    def names(self, suite: str) -> list[str]:
        manifest = _manifest(self.folder)
        names = DEVELOPMENT if suite == "development" else sorted(manifest.index[manifest.split == suite])
        return [name for name in names if manifest.rows[name] < 5000][::6] if self.quick else names

    def seeds(self, suite: str) -> range:
        return range(1 if suite != "test" or self.quick else 3)

    def cases(self, suite: str, systems: Iterable[str], models: Iterable[str]) -> list[Case]:
        names, systems, models = self.names(suite), list(systems), list(models)
        return [
            Case(s, m, name, seed)
            for seed in self.seeds(suite)
            for name in names
            for m in models
            for s in systems
        ]

    def split(self, dataset: str, seed: int) -> list:
        frame = pd.read_parquet(self.folder / f"{dataset}.parquet")
        X, y = frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1], sort=True)[0]
        if _manifest(self.folder).split[dataset] == "published":
            test, train = np.split(np.random.RandomState(1).permutation(len(y)), [int(0.2 * len(y))])
            return [X.iloc[train], X.iloc[test], y[train], y[test]]
        return train_test_split(
            X, y, test_size=0.3, random_state=seed, stratify=y if np.bincount(y).min() > 1 else None
        )

    def scores(self, cases: list[Case]) -> dict[Case, Score]:
        """From the cache where it has them. Each new one is stored as soon as it is known."""
        CACHE.mkdir(exist_ok=True)
        path, known = CACHE / f"scores-{self.db.stem if self.db else 'shipped'}.jsonl", {}
        for line in path.read_text().splitlines() if path.exists() else ():
            case, score = json.loads(line)
            known[Case(**case)] = Score(**score)
        lacking = [case for case in dict.fromkeys(cases) if case not in known]
        work = Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        with path.open("a") as file:
            for done, (case, score) in enumerate(work(delayed(self._score)(case) for case in lacking), 1):
                known[case] = score
                print(json.dumps([asdict(case), asdict(score)]), file=file, flush=True)
                print(f"{done}/{len(lacking)}", end="\r", file=sys.stderr)
        return {case: known[case] for case in cases}

    def _score(self, case: Case) -> tuple[Case, Score]:
        X, X_test, y, y_test = self.split(case.dataset, case.seed)
        start = time.perf_counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                answer, said = run_system(case.system, case.model, X, y, self.db)
                if isinstance(answer, Sequence):
                    hits = self._hits(replace(case, system=answer.to_json()))
                else:
                    hits = answer.predict(X_test) == y_test
        except Exception as error:
            return case, Score("0" * len(y_test), time.perf_counter() - start, repr(error)[:300])
        return case, Score("".join("01"[int(hit)] for hit in hits), time.perf_counter() - start, said=said)

    def _hits(self, case: Case) -> np.ndarray:
        """For the sequence whose JSON is `case.system`. Systems often agree, and then share one fit."""
        path = CACHE / "hits" / f"{digest(case)}.npy"
        if not path.exists():
            X, X_test, y, y_test = self.split(case.dataset, case.seed)
            pipeline = Sequence.from_json(case.system).to_pipeline(case.model).fit(X, y)
            path.parent.mkdir(exist_ok=True)
            np.save(unfinished := path.with_suffix(f".{os.getpid()}.npy"), pipeline.predict(X_test) == y_test)
            unfinished.replace(path)
        return np.load(path)


@lru_cache
def _manifest(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "manifest.csv", index_col="name")


def per_dataset(scores: dict[Case, Score], system: str, model: str) -> pd.DataFrame:
    """Accuracy, and the gain over the default with its paired standard error, and what was said."""
    rows = []
    for case, score in scores.items():
        if (case.system, case.model) == (system, model):
            paired = 100 * (score.rows - scores[Case("default", model, case.dataset, case.seed)].rows)
            measured = {
                "accuracy": score.rows.mean(),
                "gain": paired.mean(),
                "error": paired.std() / len(paired) ** 0.5,
            }
            rows.append({"dataset": case.dataset, "failed": bool(score.failure), **measured, **score.said})
    # The splits' test rows overlap, so the error of one split stands for their mean.
    return pd.DataFrame(rows).groupby("dataset").mean()


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(str(row.get(name, '')) for name in columns)} |", flush=True)
