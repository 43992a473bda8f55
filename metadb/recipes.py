"""The portfolio: whole sequences that are worth knowing about, written for any table.

The builder measures each recipe on every dataset, and the rules learn when it pays. Runs are stored
under a recipe's name, so a recipe that changes needs a new name.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

from ipt_engine.methods import Facts
from ipt_engine.sequence import Sequence, Step
from ipt_engine.tables import Schema

_S = Step.of


@lru_cache(maxsize=8)
def _parts(rows: int) -> dict[str, Step]:
    """The steps that recipes are made of. Those that can use more rows grow with them."""

    def between(low: int, value: float, high: int) -> int:
        return round(float(f"{min(max(value, low), high):.2g}"))

    landmarks = between(200, rows / 12, 1000)
    random = _S("leaf_shares", trees=80, cuts="random", columns=1.0)
    greedy = _S("leaf_shares", trees=between(40, rows / 100, 80), columns=0.3 if rows < 4000 else 0.5)
    kernel = _S("kernel_discriminants", landmarks=landmarks)
    return {
        "ranks": _S("quantile"),
        "log": _S("log"),
        "splines": _S("splines", pieces=between(6, sqrt(rows) / 7, 24)),
        "target": _S("target"),
        "gaps": _S("missing_indicator"),
        "tight": _S("scale", factor=0.3),
        "firm": _S("scale", factor=0.6),
        "loose": _S("scale", factor=4.0),
        "whitened": _S("pca", components=100, whitening=0.7),
        "relevance": _S("relevance_weighting"),
        "mild-relevance": _S("relevance_weighting", strength=0.3),
        "best": _S("best_k"),
        "discriminants": _S("discriminants", columns=1.0),
        "only-discriminants": _S("discriminants", shrinkage=1.0),
        "blend": _S("discriminants", shrinkage=30.0),
        "pairwise": _S("pairwise"),
        "products": _S("products", weight=0.15),
        "spline-products": _S(
            "products",
            features=between(150, rows / 14, 1000),
            pieces=between(3, sqrt(rows) / 15, 8),
            weight=0.08 if rows < 4000 else 0.12,
        ),
        "edited": _S("edited_neighbours"),
        # Along good discriminants, rows on the wrong side are noise that a tree or neighbours would follow.
        "firm-discriminants": _S("discriminants", shrinkage=2.0),
        "cleaned": _S("edited_neighbours", neighbours=20, agreement=0.5),
        "oversample": _S("oversample"),
        "thin": _S("stratified_sample", ratio=1.5),
        "kernel": _S("kernel_features", landmarks=landmarks, weight=5.0),
        "leaves": _S(
            "tree_leaves",
            trees=between(40, rows / 80, 120),
            leaves=between(32, rows / 45, 300),
            columns=0.3 if rows < 4000 else 0.5,
            weight=3.0 if rows < 4000 else 6.0,
        ),
        "shares": random.having(weight=10.0),
        "greedy-shares": greedy.having(weight=10.0),
        "kernel-scores": kernel.having(weight=10.0),
        # Trees and neighbours do best when their own training rows come out cleanly separated.
        "own-shares": random.having(held_out=False, weight=60.0),
        "own-greedy-shares": greedy.having(held_out=False, min_rows=2, weight=60.0),
        "own-kernel-scores": kernel.having(held_out=False, weight=80.0),
    }


@dataclass(frozen=True)
class Recipe:
    """`name` lists its parts, joined by "+". A local part goes to every column that it applies to."""

    name: str

    def steps(self, rows: int) -> list[Step]:
        parts = _parts(rows)
        return [parts[part] for part in self.name.split("+")]

    def applied(self, schema: Schema, facts: Mapping[str | None, Facts], rows: int) -> Sequence:
        subsequences: dict[str | None, list[Step]] = {}
        for step in self.steps(rows):
            method = step.declaration
            places: list[str | None] = [name for name, kind in schema.kinds.items() if kind in method.kinds]
            for place in places if method.is_local else [None]:
                if method.applies(facts[place]):
                    subsequences.setdefault(place, []).append(step)
        return Sequence(schema).with_steps(subsequences)


_HELD_OUT = "shares+greedy-shares+kernel-scores"
_OWN = "own-shares+own-greedy-shares+own-kernel-scores"
_PORTFOLIO = {
    "logistic": f"""
        tight loose ranks log splines target gaps whitened best pairwise+loose splines+mild-relevance
        splines+gaps+firm splines+products splines+spline-products ranks+products
        leaves kernel+firm splines+kernel splines+leaves+kernel+firm shares+tight greedy-shares+tight
        kernel-scores+tight {_HELD_OUT}+tight splines+{_HELD_OUT}+tight leaves+{_HELD_OUT}+tight
        oversample splines+oversample+firm {_HELD_OUT}+oversample+tight
    """,
    "knn": f"""
        ranks relevance ranks+target+relevance best discriminants splines+discriminants
        splines+spline-products+discriminants pairwise+relevance own-shares own-kernel-scores
        {_OWN}+blend {_HELD_OUT} {_HELD_OUT}+cleaned {_HELD_OUT}+firm-discriminants+cleaned
        splines+spline-products+only-discriminants+cleaned
        oversample ranks+relevance+thin {_HELD_OUT}+thin
    """,
    "tree": f"""
        target best discriminants splines+spline-products+only-discriminants pairwise
        pairwise+discriminants+edited splines+spline-products+only-discriminants+cleaned
        own-shares {_OWN}+blend {_HELD_OUT}+blend {_HELD_OUT}+firm-discriminants+cleaned
        oversample {_HELD_OUT}+thin {_HELD_OUT}+firm-discriminants+oversample+cleaned
    """,
    "svm": f"""
        ranks splines relevance ranks+target+mild-relevance splines+discriminants pairwise+mild-relevance
        {_HELD_OUT} {_OWN} oversample {_HELD_OUT}+oversample
    """,
    "forest": f"""
        target pairwise discriminants kernel-scores shares+kernel-scores {_OWN}+blend thin
    """,
}
PORTFOLIO = {family: tuple(map(Recipe, names.split())) for family, names in _PORTFOLIO.items()}
