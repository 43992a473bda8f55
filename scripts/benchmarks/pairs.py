"""Reis's two meta-models, on `train` families left out: do pairwise features help, and which ones?"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import sem
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score

from ipt_engine.fitness.evaluator import quietly
from ipt_engine.fitness.feature_cache import Block
from ipt_engine.fitness.learner import Learner
from ipt_engine.methods.pairs import PairwiseArithmetic
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.scoring import soft_accuracy
from ipt_engine.numerics.matrices import dense
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, make_table
from metadb.builder.copies import generator, sample
from metadb.metafeatures.measures import characterise
from metadb.rules.column_rules import family_folds
from metadb.rules.recipe_rules import gather_cases, held_out_gains
from metadb.store import SHIPPED, read_experience
from scripts.benchmarks.markdown import print_table

MODELS = ("logistic", "tree")
_ROWS, _PROBED, _PICKED = 1000, 20, 3


def whether_they_help() -> None:
    """By the rules for the recipe `pairwise`, on the tables of the shipped database."""
    experience, rows = read_experience(SHIPPED), []
    for family in (*MODELS, "forest"):
        names, cases = gather_cases(experience, family, "accuracy")
        said, real = (
            each[:, names.index("pairwise")] for each in (held_out_gains(cases, family), cases.gains)
        )
        # Where the gain is exactly nothing, the step did not apply or changed no prediction.
        said, helps = said[real != 0] > 0, real[real != 0] > 0
        right, baseline = np.mean(said == helps), max(helps.mean(), 1 - helps.mean())
        rows.append(
            {
                "classifier": family,
                "tables": len(helps),
                "right": f"{right:.0%}",
                "baseline": f"{baseline:.0%}",
            }
        )
    print_table("Whether pairwise features help a table", rows)


@dataclass
class Halves:
    """One dataset, cut into rows to learn from and rows to score on."""

    encoded: Block
    numbers: Block
    labels: tuple[np.ndarray, np.ndarray]
    attributes: np.ndarray

    @classmethod
    def of(cls, path: Path) -> "Halves":
        frame = pd.read_parquet(path)
        table = sample(make_table(frame.iloc[:, :-1], frame.iloc[:, -1]), _ROWS, generator(0, path.stem))
        order = np.random.default_rng(0).permutation(len(table))
        seen, unseen = table.take(order[::2]), table.take(order[1::2])
        numeric = np.array([kind is Kind.NUMERIC for kind in table.schema.kinds.values()])
        default = Sequence(table.schema).to_pipeline().fit(seen.raw, seen.y)
        first, second = (half.typed().loc[:, numeric].to_numpy(float) for half in (seen, unseen))
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(first)
        return cls(
            Block(*(dense(default.transform(half.raw)) for half in (seen, unseen))),
            Block(imputer.transform(first), imputer.transform(second)),
            (seen.y, unseen.y),
            characterise(seen).attributes[numeric],
        )

    def terms(self, most: int) -> np.ndarray:
        """Rows of first column, second column and operation."""
        first, second = np.triu_indices(len(self.attributes), 1)
        terms = np.array([np.tile(first, 4), np.tile(second, 4), np.repeat(np.arange(4), len(first))]).T
        return terms[some_rows(len(terms), most)]

    def described(self, terms: np.ndarray) -> np.ndarray:
        return np.hstack([self.attributes[terms[:, 0]], self.attributes[terms[:, 1]], np.eye(4)[terms[:, 2]]])

    def gains(self, model: str, terms: np.ndarray) -> np.ndarray:
        """Points of smoothed accuracy that each term gains by itself, on the unseen rows."""
        learner = Learner(resolve_model(model), np.arange(np.concatenate(self.labels).max() + 1))
        seen, unseen = (
            PairwiseArithmetic.compute(X, terms.T) for X in (self.numbers.train, self.numbers.test)
        )
        seen, unseen = (np.clip(each, *np.quantile(seen, [0.01, 0.99], axis=0)) for each in (seen, unseen))
        seen, unseen = ((each - seen.mean(axis=0)) / (seen.std(axis=0) + 1e-12) for each in (seen, unseen))

        def score(*added: Block) -> float:
            support = learner.predict([self.encoded, *added], self.labels[0]).support
            return 100 * soft_accuracy(self.labels[1], support).mean()

        return np.array([score(Block(seen[:, [k]], unseen[:, [k]])) for k in range(len(terms))]) - score()


def which_ones(corpus: Path) -> None:
    manifest = pd.read_csv(corpus / "manifest.csv").query("split == 'train' and numeric >= 4")
    tables = [Halves.of(corpus / f"{name}.parquet") for name in manifest.name]
    folds, rows = family_folds(manifest.family.to_numpy()), []
    for model in MODELS:
        probed = [
            (each.described(each.terms(_PROBED)), each.gains(model, each.terms(_PROBED))) for each in tables
        ]
        areas, picks = [], []
        for out in folds:
            X, gains = map(np.concatenate, zip(*(probed[k] for k in np.flatnonzero(~out)), strict=True))
            trees = ExtraTreesRegressor(60, min_samples_leaf=10, max_features=0.3, random_state=0)
            trees.fit(X, gains.clip(-3, 3))
            for k in np.flatnonzero(out):
                table, terms = tables[k], tables[k].terms(2000)
                if len(set(helps := probed[k][1] > 0)) == 2:
                    areas.append(roc_auc_score(helps, trees.predict(probed[k][0])))
                by_model = terms[np.argsort(-trees.predict(table.described(terms)))[:_PICKED]]
                by_step = PairwiseArithmetic(_PICKED).fit(table.numbers.train, table.labels[0]).terms_.T
                picks.append(
                    [probed[k][1].mean(), *(table.gains(model, t).mean() for t in (by_model, by_step))]
                )
        row = {
            "classifier": model,
            "tables": len(tables),
            "AUC within a table": f"{np.mean(areas):.2f}",
        }
        for title, gains in zip(
            ("at random", "by the meta-model", "by `pairwise`"), np.array(picks).T, strict=True
        ):
            row[title] = f"{gains.mean():+.2f} ± {sem(gains):.2f}"
        rows.append(row)
    print_table("The gain from one generated feature, by how it was chosen", rows)


def main(corpus: Path) -> None:
    with quietly():
        which_ones(corpus)
    whether_they_help()
