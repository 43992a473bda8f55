"""The claims of the three theses, measured on unseen rows. No search has a clock, so every figure repeats."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from joblib import hash as digest
from scipy.stats import sem
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.problems import FAULTS, long_servedio, noise_columns, planted_faults
from ipt_engine.search.optimisers import OPTIMISERS
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from recommender import search
from scripts.benchmarks.markdown import print_table
from scripts.benchmarks.scores import CACHE
from scripts.benchmarks.systems import find_system

_VERSION = digest((find_system("default").version(), Path(__file__).read_bytes()))
remembered = Memory(CACHE / "theses" / _VERSION, verbose=0).cache
SEEDS = range(10)
UNSEEN = {"rows": 5000, "seed": 1000}
FAULT_EVALUATIONS, SELECTION_EVALUATIONS = 60, 150
PROBLEMS = {**{fault: (fault,) for fault in FAULTS}, "all four": FAULTS}
# His accuracies with the original and with all the generated features (tables A.1 to A.3).
REIS = {"hill-valley": (56.78, 97.27), "prnn-crabs": (80.0, 99.5), "balance-scale": (68.42, 84.5)}


def percent(values) -> str:
    return f"{100 * np.mean(values):.1f} ± {100 * sem(values):.1f}"


def default_for(X, y) -> Sequence:
    return Sequence(make_table(X, y).schema)


@remembered
def fault_score(
    faults: tuple[str, ...], seed: int, strategy: str | None = "genetic", optimiser: str = "one-change"
) -> float:
    """Balanced accuracy on unseen rows after a search, or with no `strategy` that of the default."""
    (X, y), (new, truth) = planted_faults(faults, seed=seed), planted_faults(faults, **UNSEEN)
    sequence = default_for(X, y)
    if strategy:
        options = {"scoring": "balanced_accuracy", "strategy": strategy, "optimiser": optimiser}
        sequence = search(
            X, y, "logistic", None, FAULT_EVALUATIONS, False, random_state=seed, readable=True, **options
        ).sequence
    return balanced_accuracy_score(truth, sequence.to_pipeline("logistic").fit(X, y).predict(new))


def fault_scores(faults: tuple[str, ...], **how: str | None) -> np.ndarray:
    return np.array([fault_score(faults, seed, **how) for seed in SEEDS])


def repairs() -> None:
    rows, sound = [], fault_scores((), strategy=None)
    for name, faults in PROBLEMS.items():
        default, found = fault_scores(faults, strategy=None), fault_scores(faults)
        rows.append(
            {
                "fault": name,
                "default": percent(default),
                "after the search": percent(found),
                "seeds improved": f"{np.sum(found > default)} of {len(SEEDS)}",
            }
        )
    print_table("Planted faults", [{"fault": "none", "default": percent(sound)}, *rows])


def comparison(what: str, names: list[str]) -> None:
    """The first of `names` is the default, and the others are compared with it seed by seed."""
    scores = {name: fault_scores(FAULTS, **{what: name}) for name in names}
    rows = [
        {
            what: name,
            "balanced accuracy": percent(found),
            "worst seed": f"{100 * found.min():.1f}",
            f"against {names[0]}": "" if name == names[0] else percent(found - scores[names[0]]),
        }
        for name, found in scores.items()
    ]
    print_table(f"Each {what} on all four faults", rows)


@remembered
def forest_accuracy(path: Path, features: int, shuffle: bool = True) -> float:
    frame = pd.read_parquet(path)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    sequence = default_for(X, y).with_steps(
        {None: [Step.of("pairwise", features=features)]} if features else {}
    )
    folds = StratifiedKFold(10, shuffle=shuffle, random_state=0 if shuffle else None)
    return 100 * cross_val_score(sequence.to_pipeline("forest"), X, y, cv=folds, error_score="raise").mean()


def pairwise_features(corpus: Path) -> None:
    rows = []
    for name, (before, after) in REIS.items():
        path = corpus / f"{name}.parquet"
        figures = {
            "Reis: original": before,
            "Reis: extended": after,
            "default, unshuffled": forest_accuracy(path, 0, shuffle=False),
            "default": forest_accuracy(path, 0),
            "30 features": forest_accuracy(path, 30),
            "300 features": forest_accuracy(path, 300),
        }
        rows.append({"dataset": name, **{title: f"{value:.1f}" for title, value in figures.items()}})
    print_table("Pairwise features", rows)


@remembered
def boosting_accuracies(seed: int) -> tuple[float, ...]:
    train, clean = long_servedio(seed=seed), long_servedio(noise=0, **UNSEEN)
    robust = resolve_model("robustboost").build()
    rivals = AdaBoostClassifier(n_estimators=robust.n_estimators, random_state=0), robust
    return tuple(classifier.fit(*train).score(*clean) for classifier in rivals)


def boosting() -> None:
    ada, robust = np.array([boosting_accuracies(seed) for seed in SEEDS]).T
    row = {"AdaBoost": percent(ada), "RobustBoost": percent(robust), "lead": percent(robust - ada)}
    print_table("Boosting under label noise", [{**row, "smallest lead": f"{100 * min(robust - ada):.1f}"}])


@remembered
def selection_outcomes(seed: int) -> dict[str, tuple[int, int, float]]:
    """For each choice of columns: the useful ones kept, the noise kept, and the accuracy on unseen rows."""
    (X, y), unseen = noise_columns(seed=seed), noise_columns(**UNSEEN)
    default = default_for(X, y)
    found = search(X, y, "tree", None, SELECTION_EVALUATIONS, False, random_state=seed, methods=["drop"])
    ideal = default.with_steps({name: [Step.of("drop")] for name in X.filter(like="noise")})
    return {
        title: (
            *(sum(not sequence.steps(name) for name in X.filter(like=kind)) for kind in ("useful", "noise")),
            sequence.to_pipeline("tree").fit(X, y).score(*unseen),
        )
        for title, sequence in {"all": default, "selected": found.sequence, "the useful ten": ideal}.items()
    }


def selection() -> None:
    outcomes, rows = [selection_outcomes(seed) for seed in SEEDS], []
    baseline = np.array([outcome["all"][2] for outcome in outcomes])
    for title in outcomes[0]:
        useful, noise, accuracy = np.array([outcome[title] for outcome in outcomes]).T
        row = {"columns": title, "useful kept": f"{useful.mean():g}", "noise kept": f"{noise.mean():g}"}
        row["accuracy"] = percent(accuracy)
        if title != "all":
            row["gain"] = percent(accuracy - baseline)
            row["seeds improved"] = f"{np.sum(accuracy > baseline)} of {len(SEEDS)}"
        rows.append(row)
    print_table("Genetic selection", rows)


def main(corpus: Path) -> None:
    repairs()
    comparison("strategy", list(STRATEGIES))
    comparison("optimiser", list(OPTIMISERS))
    pairwise_features(corpus)
    boosting()
    selection()
