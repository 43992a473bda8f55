"""For each method and family of models, a tree that says how much of a claim holds on unseen rows.

A leaf expects `share` of what the evidence promises, plus `bonus` of its standard errors. A method that
usually pays gets a bonus, and so needs little evidence; one that usually disappoints must show much.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.tree import DecisionTreeRegressor

from ipt_engine.evidence.diagnosis import reach_of
from ipt_engine.numerics.arrays import Floats, Mask
from metadb.rules.attribute_map import AttributeMap
from metadb.rules.cases import Measured, family_folds
from metadb.rules.neighbourhoods import learn_neighbourhoods
from metadb.rules.trees import Trees
from metadb.store.records import Evidence, Learned

ANY = "any other step"
# A node's values: its share and bonus, then the mean gain, the share that helped and the number of the
# claims that it would accept.
SHARE, BONUS, GAIN, ACCEPTED = 0, 1, 2, 4
# A change must be expected to gain this many standard errors, because a loss hurts more than a gain pleases.
# On the corpus, caution at the last check spared most tables a loss at least cost.
CAUTION = {"screened": 0.2, "tried": 0.1, "sequence": 0.9}
# The share and bonus that stand for the fixed thresholds, until there are claims to learn from.
_PRIORS = {"screened": (0.8, -1.6), "tried": (0.8, -0.6), "sequence": (0.8, 0.0)}
# A node's figures are drawn to its parent's as if by so many claims.
_PRIOR_CLAIMS, _FEWEST_CLAIMS, _SMALLEST_LEAF, _MAX_DEPTH = 40.0, 25, 40, 3
# Each level of a tree must remove this much of the error, or pure noise would sometimes earn one.
_LEVEL_PRICE = 1.005
# Large claims count a little more, since more hangs on them. Chosen with dataset families left out.
_USUAL_NOISE, _WEIGHT_OF_SIZE, _WILDEST, _WORST = 0.02, 0.3, 8.0, -0.5
_MOST_VOUCHED = 0.04


@dataclass(frozen=True, eq=False)
class Cases:
    """A row for each claim: its `CASE_FEATURES`, promise and error, real gain, and dataset family."""

    features: Floats
    evidence: Floats
    gains: Floats
    families: NDArray[Any]

    def __getitem__(self, rows: Mask) -> Cases:
        return Cases(*(getattr(self, field.name)[rows] for field in fields(self)))

    def scaled(self) -> tuple[Floats, Floats]:
        """The evidence and the gains nearly in units of their noise, lest a few huge claims decide."""
        noise = np.hypot(self.evidence[:, 1], 0.4 * self.evidence[:, 0]) + 0.002
        weights = (noise / _USUAL_NOISE) ** _WEIGHT_OF_SIZE / noise
        gains = self.gains.clip(-_WILDEST * noise, _WILDEST * noise).clip(_WORST)
        return self.evidence * weights[:, None], gains * weights


@dataclass(frozen=True, eq=False)
class StepRule:
    """`stretch` widens a range until it holds four of five real gains, on families left out."""

    kind: str
    name: str
    tree: Trees
    stretch: float

    @classmethod
    def load(cls, learned: Learned, family: str, kind: str, name: str) -> StepRule:
        prefix = f"{family}/steps/{kind}/{name}"
        return cls(kind, name, Trees.load(learned, prefix), float(learned[f"{prefix}/stretch"][0]))

    def stored(self, family: str) -> Learned:
        prefix = f"{family}/steps/{self.kind}/{self.name}"
        return {**self.tree.stored(prefix), f"{prefix}/stretch": np.array([self.stretch])}

    def expected(self, features: Floats, evidence: Evidence) -> float:
        """The share of the error that a claim with these `CASE_FEATURES` should remove."""
        return float(
            expectation(self.tree.predict(features[None])[0], np.array([evidence.promise, evidence.error]))
        )

    def needed(self, node: int) -> float:
        """The standard errors of evidence from which a node accepts a claim."""
        share, bonus = self.tree.value[node, :GAIN].astype(float)
        return float((CAUTION[self.kind] - bonus) / share)


def expectation(figures: Floats, evidence: Floats) -> Floats:
    """From shares and bonuses, and from promises and errors, each along the last axis."""
    promises, errors, bonuses = evidence[..., 0], evidence[..., 1], figures[..., BONUS]
    # A good record vouches for a gain of the usual size, and no claim gains by being very noisy.
    bonuses = np.minimum(bonuses * errors, bonuses.clip(0) * _MOST_VOUCHED)
    return np.asarray(figures[..., SHARE] * promises + bonuses)


def rule_for(rules: Mapping[tuple[str, str], StepRule], kind: str, name: str) -> StepRule | None:
    return rules.get((kind, name)) or rules.get((kind, ANY))


def gather_cases(probes: Sequence[Measured], attribute_map: AttributeMap) -> dict[tuple[str, str], Cases]:
    """By kind and name. Each claim's record on the map comes from other dataset families."""
    families, rows = np.array([each.family for each in probes]), defaultdict(list)
    for out in family_folds(families) or [np.ones(len(probes), dtype=bool)]:
        others = learn_neighbourhoods(list(compress(probes, ~out)), attribute_map)
        for each in compress(probes, out):
            if (evidence := each.probe.evidence) and evidence.error > 0 and each.probe.step:
                cell = (
                    None if each.attribute is None else int(attribute_map.locate(each.attribute[None])[0][0])
                )
                record = others.record(each.probe.step.method, cell)
                features = each.circumstances.describe(evidence, each.attribute, record)
                row = features, (evidence.promise, evidence.error), each.gain, each.family
                rows[each.probe.kind, each.probe.name].append(row)
                if each.probe.kind != "sequence":
                    rows[each.probe.kind, ANY].append(row)
    return {key: Cases(*map(np.array, zip(*its, strict=True))) for key, its in sorted(rows.items())}


def learn_step_rules(cases: dict[tuple[str, str], Cases]) -> Iterator[StepRule]:
    """A method with few claims has no tree of its own, and is judged by the tree for `ANY`."""
    for (kind, name), its in cases.items():
        if len(its.gains) >= _FEWEST_CLAIMS:
            prior = np.array(_PRIORS[kind])
            if name != ANY and (kind, ANY) in cases:
                prior = _fitted(cases[kind, ANY], prior)
            yield _pruned(kind, name, its, prior)


def _fitted(cases: Cases, prior: Floats) -> Floats:
    evidence, gains = cases.scaled()
    pull = _PRIOR_CLAIMS * np.eye(2)
    share = np.linalg.solve(evidence.T @ evidence + pull, evidence.T @ gains + pull @ prior)[SHARE]
    # More evidence must never count against a claim.
    share, (promises, errors) = min(max(share, 0.1), 1.3), evidence.T
    bonus = (errors @ (gains - share * promises) + _PRIOR_CLAIMS * prior[BONUS]) / (
        errors @ errors + _PRIOR_CLAIMS
    )
    return np.array([share, bonus])


def _grown(kind: str, cases: Cases, prior: Floats, depth: int) -> Trees:
    """The splits part the claims that did better than the method's usual from those that did worse."""

    evidence, gains = cases.scaled()
    fewest = _SMALLEST_LEAF if depth else len(gains)
    shape = DecisionTreeRegressor(max_depth=max(depth, 1), min_samples_leaf=fewest, random_state=0)
    tree = Trees.of([shape.fit(cases.features, gains - evidence @ _fitted(cases, prior))])
    members = shape.decision_path(cases.features).toarray().T > 0
    values = np.zeros((len(tree.rows), ACCEPTED + 1))
    priors = {0: prior}
    for node, rows in enumerate(members):
        fitted = _fitted(inside := cases[rows], priors[node])
        priors |= dict.fromkeys(tree.children[:, node].tolist(), fitted)
        accepted = inside.gains[expectation(fitted, inside.evidence) > CAUTION[kind] * inside.evidence[:, 1]]
        count = max(len(accepted), 1)
        values[node] = *fitted, accepted.sum() / count, (accepted > 0).sum() / count, len(accepted)
    return replace(tree, value=values.astype(np.float32))


def left_out(kind: str, cases: Cases, prior: Floats) -> Floats:
    """Each claim's share and bonus at each depth, from trees that saw none of its family."""
    figures = np.tile(prior, (_MAX_DEPTH + 1, len(cases.gains), 1))
    for out in family_folds(cases.families):
        tree = _grown(kind, cases[~out], prior, _MAX_DEPTH)
        levels = list(tree.walk(cases.features[out]))
        for depth in range(_MAX_DEPTH + 1):
            figures[depth, out] = tree.value[levels[min(depth, len(levels) - 1)][:, 0], :GAIN]
    return figures


def _pruned(kind: str, name: str, cases: Cases, prior: Floats) -> StepRule:
    """Cut at the depth that best predicts families left out; perhaps at the root."""
    figures, (evidence, gains) = left_out(kind, cases, prior), cases.scaled()
    errors = (((figures * evidence).sum(axis=2) - gains) ** 2).sum(axis=1)
    depth = int((errors * _LEVEL_PRICE ** np.arange(len(errors))).argmin())
    expected, noise = expectation(figures[depth], cases.evidence), cases.evidence[:, 1]
    misses = (np.abs(cases.gains - expected) / np.vectorize(reach_of)(expected, noise))[expected > 0]
    stretch = float(np.quantile(misses, 0.8)) if len(misses) >= _FEWEST_CLAIMS else 1.0
    return StepRule(kind, name, _grown(kind, cases, prior, depth), stretch)
