"""The sections that score systems on rows they have not seen."""

import numpy as np
import pandas as pd

from ipt_engine.models.families import FAMILIES
from scripts.benchmarks.protocol import Case, Corpus, per_dataset, print_table
from scripts.benchmarks.systems import ABLATIONS

SEARCHED = ("logistic", "knn", "tree", "forest")


def _summary(scores, system: str, model: str) -> dict[str, object]:
    sets = per_dataset(scores, system, model)
    row = {
        "classifier": model,
        "system": system,
        "accuracy": f"{sets.accuracy.mean():.3f}",
        "gain": f"{sets.gain.mean():+.2f} ± {sets.gain.sem():.2f}",
        "lost over 1 point": f"{(sets.gain < -1).mean():.0%}",
        "clearly harmed": int(((sets.gain < -1) & (sets.gain < -2 * sets.error)).sum()),
        "worst": f"{sets.gain.min():+.1f}",
        "failed": sum(bool(s.failure) for c, s in scores.items() if (c.system, c.model) == (system, model)),
    }
    if "said" in sets:
        row["gain it reported"] = f"{sets.said.mean():+.2f}"
    if "seconds" in sets:
        row["seconds"] = f"{sets.seconds.mean():.2g}"
    return row


def compare(corpus: Corpus, suite: str, systems, models, title: str):
    systems = ["default", *systems]
    scores = corpus.scores(corpus.cases(suite, systems, models))
    print_table(
        f"{title} ({suite})", [_summary(scores, system, model) for model in models for system in systems]
    )
    return scores


def suggestions(corpus: Corpus, suite: str) -> None:
    """The top suggestion beside skrub and a fixed recipe, and how well its range holds."""
    scores = compare(corpus, suite, ["skrub", "splines", "suggest"], FAMILIES, "Instant suggestions")
    compare(
        corpus,
        suite,
        ["suggest readable", "suggest readable ridgeless"],
        ["logistic"],
        "Readable suggestions",
    )
    sets = pd.concat([per_dataset(scores, "suggest", model) for model in FAMILIES])
    # The rival range is centred on the same expected gain, and has the best constant width in hindsight.
    low, high = np.quantile(sets.gain - sets.said, [0.1, 0.9])
    ranges = {"ours": (sets.low, sets.high), "constant": (sets.said + low, sets.said + high)}
    rows = [
        {
            "range": name,
            "covers": f"{sets.gain.between(low, high).mean():.0%}",
            "interval score": f"{_interval_score(sets.gain, low, high):.2f}",
        }
        for name, (low, high) in ranges.items()
    ]
    print_table("The 80% range of the expected gain (a lower score is better)", rows)


def _interval_score(real, low, high) -> float:
    """Winkler's score for an 80% range: its width, and ten times any distance outside it."""
    return (high - low + 10 * ((low - real).clip(0) + (real - high).clip(0))).mean()


def ablation(corpus: Corpus, suite: str) -> None:
    """Each part of the meta-learning by itself."""
    compare(corpus, suite, ["splines", *ABLATIONS, "suggest"], SEARCHED[:3], "Ablation")
    compare(corpus, suite, ["portfolio order", "suggest"], ["svm", "forest"], "Ablation")


def searches(corpus: Corpus, suite: str) -> None:
    """The 10-second search beside the hand portfolio."""
    compare(corpus, suite, ["portfolio", "search 10"], SEARCHED, "Search")


def published(corpus: Corpus, suite: str) -> None:
    """The 18 sets that other systems report on."""
    systems = ["suggest", "search 60", "search 60 readable"]
    scores = compare(corpus, "published", systems, ["logistic"], "Logistic regression")
    sets = pd.DataFrame(
        {each: per_dataset(scores, each, "logistic").accuracy for each in ["default", *systems]}
    )
    print_table("By dataset", sets.round(3).reset_index().to_dict("records"))


def _twelve(corpus: Corpus, suite: str, systems: list[str]):
    """Named before any was run: twelve sets evenly spaced in alphabetical order, on the first split."""
    names = corpus.names(suite)
    names = [
        names[place]
        for place in np.unique(np.linspace(0, len(names) - 1, 2 if corpus.quick else 12).astype(int))
    ]
    return corpus.scores(
        [Case(system, "logistic", name) for name in names for system in ["default", *systems]]
    )


def tpot(corpus: Corpus, suite: str) -> None:
    """TPOT with ten times our time."""
    systems = ["tpot 100", "search 10"]
    scores = _twelve(corpus, suite, systems)
    print_table("Against TPOT (twelve sets)", [_summary(scores, system, "logistic") for system in systems])


def warm(corpus: Corpus, suite: str) -> None:
    """What a warm start saves."""
    systems = ["search 20 cold", "suggest", "search 2", "search 20"]
    scores = _twelve(corpus, suite, systems)
    gains = pd.DataFrame({system: per_dataset(scores, system, "logistic").gain for system in systems})
    cold = gains["search 20 cold"]
    leads = gains.sub(cold, axis=0)[cold >= 1].median()
    rows = [
        _summary(scores, system, "logistic")
        | {"median lead over cold, where cold gains": f"{leads[system]:+.2f}"}
        for system in systems
    ]
    print_table("Warm and cold starts (twelve sets)", rows)


def shuffled(corpus: Corpus, suite: str) -> None:
    """With the labels shuffled there is nothing to gain, so the default should stay."""
    names = corpus.names(suite)
    cases = [Case("search 3 shuffled", SEARCHED[place % 4], name) for place, name in enumerate(names)]
    kept = [score.said.get("kept default", 0) for score in corpus.scores(cases).values()]
    print_table("Shuffled labels", [{"searches": len(kept), "kept the default": f"{np.mean(kept):.0%}"}])
