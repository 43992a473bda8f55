"""Findings and steps on synthetic tables whose faults are known."""

from collections import defaultdict

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ipt_engine.problems import CURABLE, PLANTABLE, planted_table
from recommender import Sequence, suggest
from scripts.benchmarks.markdown import print_table

ROWS, TESTED = 4000, 10_000
TASKS = ("classification", "regression")
# The evidence was developed on seeds below this.
SEEDS = range(2000, 2020)


def faults_of(seed: int) -> list[str]:
    """Five curable ones. Any four seeds in a row cover them all."""
    order = np.random.default_rng(seed // 4).permutation(CURABLE)
    return np.roll(order, 4 * (seed % 4))[:5].tolist()


def names_fault(findings, kind: str, columns: tuple[str, ...]) -> bool:
    need = all if kind == "interaction" else any
    return any(each.kind == kind and need(name in each.columns for name in columns) for each in findings)


def touched(sequence: Sequence) -> set[str]:
    return {column for column, _ in sequence} | {name for each in sequence.derived for name in each.inputs}


def squared_error(pipeline, X, y, task: str) -> float:
    pipeline.fit(X[:ROWS], y[:ROWS])
    predicted = pipeline.predict(X[ROWS:]) if task == "regression" else pipeline.predict_proba(X[ROWS:])[:, 1]
    return float(np.mean((y[ROWS:] - predicted) ** 2))


def gains(planted, sequence: Sequence, task: str) -> tuple[float, float]:
    """The shares of the default's error that the sequence removes, and that the true formula does."""
    ideal = make_pipeline(
        StandardScaler(), LinearRegression() if task == "regression" else LogisticRegression()
    )
    default, ours = (
        squared_error(each.to_pipeline("linear"), planted.X, planted.y, task)
        for each in (Sequence(sequence.schema), sequence)
    )
    return 1 - ours / default, 1 - squared_error(ideal, planted.ideal, planted.y, task) / default


def measure(task: str, strength: str, seeds, named: dict[str, list[bool]]) -> dict[str, object]:
    hits, disturbed, shares = [], [], []
    for seed in seeds:
        planted = planted_table(faults_of(seed), task, strength, ROWS + TESTED, seed=seed)
        answer = suggest(planted.X[:ROWS], planted.y[:ROWS], task=task)
        for fault, expected in zip(planted.faults, planted.expected, strict=True):
            hits.append(names_fault(answer.findings, *expected))
            named[fault] += hits[-1:] * (strength == "clear")
        disturbed += [name in touched(answer[0].sequence) for name in planted.sound]
        shares.append(gains(planted, answer[0].sequence, task))
    ours, ideal = np.mean(shares, axis=0)
    return {
        "task": task,
        "faults": strength,
        "named": f"{np.mean(hits):.0%}",
        "sound columns with a step": f"{np.mean(disturbed):.1%}",
        "skill": f"{100 * ours:.1f}",
        "of the true formula": f"{100 * ideal:.1f}",
        "share reached": f"{ours / ideal:.0%}",
    }


def measure_alone(seeds, named: dict[str, list[bool]]) -> None:
    """The faults that change the whole problem."""
    for fault in (each for each in PLANTABLE if each not in CURABLE):
        for seed in seeds[:8]:
            task = "regression" if fault == "multiplicative" else TASKS[seed % 2]
            planted = planted_table([fault], task, seed=seed)
            answer = suggest(planted.X, planted.y, task=task, order_by=planted.order_by)
            named[fault].append(names_fault(answer.findings, *planted.expected[0]))


def shuffled(task: str, model: str, seeds) -> dict[str, object]:
    alone = []
    for seed in seeds:
        planted = planted_table(faults_of(seed), task, seed=seed)
        y = np.random.default_rng(seed).permutation(planted.y)
        alone.append(suggest(planted.X, y, model, task=task)[0].sequence.is_default)
    return {"task": task, "model": model, "tables with no step": f"{sum(alone)} of {len(alone)}"}


def main(seeds=SEEDS) -> None:
    """Name and cure planted faults."""
    named: dict[str, list[bool]] = defaultdict(list)
    strengths = ("faint", "clear", "strong")
    print_table("Planted faults", [measure(task, each, seeds, named) for task in TASKS for each in strengths])
    measure_alone(seeds, named)
    print_table("Clear faults", [{"fault": k, "named": f"{sum(v)} of {len(v)}"} for k, v in named.items()])
    models = ("linear", "boosting")
    print_table("Shuffled targets", [shuffled(task, model, seeds) for task in TASKS for model in models])
