"""Every system that the protocol can score, by name: ours, our ablations and the peers."""

import time
from functools import cache

import numpy as np

from ipt_engine.models.catalogue import resolve_model
from ipt_engine.question import pose
from ipt_engine.tables import make_table
from metadb.advice.adviser import Adviser
from metadb.rules.knowledge import load_knowledge
from metadb.rules.recipe_rules import gather_cases
from metadb.rules.recipes import Recipe
from metadb.store import SHIPPED, read_experience
from recommender import search, suggest
from scripts.benchmarks import peers

PEERS = {
    "default": peers.default,
    "skrub": peers.skrub,
    "splines": peers.splines,
    "portfolio": peers.portfolio,
}
ABLATIONS = ("portfolio order", "nearest dataset", "map alone", "column trees alone")


def run_system(system, model, X, y, db):
    """A peer's fitted pipeline or our sequence, and what the system said, in points.

    A name is words, such as "search 10 cold readable".
    """
    classifier, words, start = resolve_model(model).build(), system.split(), time.perf_counter()
    if system in PEERS:
        return PEERS[system](X, y, classifier), {}
    if words[0] == "tpot":
        return peers.tpot(X, y, classifier, float(words[1])), {"seconds": time.perf_counter() - start}
    options, said = {"model": model, "readable": "readable" in words, "db": db}, {}
    if "ridgeless" in words:
        options["exclude"] = ["ridge_discriminants"]
    if words[0] == "suggest":
        best = suggest(X, y, **options)[0]
        low, high = best.gain_range
        sequence, said = (
            best.sequence,
            {"said": 100 * best.expected_gain, "low": 100 * low, "high": 100 * high},
        )
    elif words[0] == "search":
        labels = np.random.default_rng(0).permutation(y) if "shuffled" in words else y
        result = search(X, labels, time_budget=float(words[1]), warm_start="cold" not in words, **options)
        sequence = result.sequence
        said = {"said": 100 * (result.gain or 0), "noise": 100 * (result.gain_error or 0)}
        said |= {"kept default": float(sequence.is_default), "evaluations": result.evaluations}
    else:
        sequence = _ablation(system, model, make_table(X, y), db)
    said["seconds"] = time.perf_counter() - start
    return sequence, said


def _ablation(system, model, table, db):
    adviser = Adviser(load_knowledge(db), pose(table, model=model))
    if system in ("map alone", "column trees alone"):
        return adviser.columns.sequence(map_share=float(system == "map alone"))[0]
    names, cases = _cases(db, model)
    gains = cases.gains.mean(axis=0)
    if system == "nearest dataset":
        distances = np.abs(cases.features - adviser.features.dataset) / (
            np.ptp(cases.features, axis=0) + 1e-9
        )
        gains = cases.gains[distances.sum(axis=1).argmin()]
    return Recipe(names[gains.argmax()]).applied(table.schema, adviser.facts, len(table))


@cache
def _cases(db, model):
    return gather_cases(read_experience(db or SHIPPED), model, "accuracy")
