"""The stacked recipes: whole sequences around a model of the classes, written for any table.

The shipped database holds their gains on its corpus, under their names. Builds do not measure them again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

from ipt_engine.methods import Facts
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence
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
        "splines": _S("splines", pieces=between(6, sqrt(rows) / 7, 24)),
        "tighter": _S("scale", factor=0.2),
        "tight": _S("scale", factor=0.3),
        "firm": _S("scale", factor=0.6),
        "discriminants": _S("discriminants", columns=1.0),
        "only-discriminants": _S("discriminants", shrinkage=1.0),
        "blend": _S("discriminants", shrinkage=30.0),
        "pairwise": _S("pairwise"),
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
        "line": _S("ridge_discriminants", pieces=1, weight=7.0),
        "curve": _S("ridge_discriminants", pieces=between(6, sqrt(rows) / 10, 14), weight=7.0),
        "bend": _S("ridge_discriminants", pieces=1, pairs=16 if rows < 4000 else 24, weight=10.0),
        # Trees and neighbours do best when their own training rows come out cleanly separated.
        "own-shares": random.having(held_out=False, weight=60.0),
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


_ADDITIVE = "line+curve+bend"
_LEAN = "shares+kernel-scores+line+curve"
_STACK = "shares+greedy-shares+kernel-scores+line+curve"
_OWN = "own-shares+own-kernel-scores"
_PORTFOLIO = {
    "logistic": f"""
        line+curve+tighter splines+{_ADDITIVE}+tight splines+spline-products+{_ADDITIVE}+firm
        leaves kernel+firm shares+tight kernel-scores+tight
        splines+{_LEAN}+tight {_STACK}+tight splines+leaves+{_STACK}+tight
        splines+{_ADDITIVE}+oversample+tight splines+{_LEAN}+oversample+tight
    """,
    "knn": f"""
        discriminants splines+discriminants
        {_ADDITIVE} {_ADDITIVE}+only-discriminants+cleaned splines+spline-products+only-discriminants+cleaned
        own-shares {_OWN}+blend {_STACK} {_STACK}+cleaned {_STACK}+firm-discriminants+cleaned
        {_ADDITIVE}+thin {_STACK}+thin
    """,
    "tree": f"""
        discriminants pairwise+discriminants+edited
        splines+spline-products+only-discriminants {_ADDITIVE}+only-discriminants+cleaned
        splines+spline-products+only-discriminants+cleaned
        own-shares {_OWN}+blend {_STACK}+blend {_STACK}+firm-discriminants+cleaned
        {_STACK}+thin {_STACK}+firm-discriminants+oversample+cleaned
    """,
    "svm": f"{_ADDITIVE} {_LEAN} {_STACK} {_ADDITIVE}+oversample {_STACK}+oversample",
    "forest": f"discriminants shares+kernel-scores {_LEAN} {_STACK}+firm-discriminants+cleaned",
}
PORTFOLIO = {family: tuple(map(Recipe, names.split())) for family, names in _PORTFOLIO.items()}
