"""Reis's two meta-models, as the rules for derived columns: will any help a table, and which ones?"""

from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from metadb.rules.cases import family_folds, measured
from metadb.rules.learning import learn_map
from metadb.rules.neighbourhoods import learn_neighbourhoods
from metadb.rules.step_rules import CAUTION, gather_cases, learn_step_rules, rule_for
from metadb.store import SHIPPED, read_experience
from scripts.benchmarks.markdown import print_table

FAMILIES = ("linear", "tree", "forest", "boosting")


def _judged(experience, som, family: str) -> Iterator[dict]:
    """Each claim for derived columns, by rules that were learned without its dataset's family."""
    for out in family_folds(np.array([table.family for table in experience])):
        known = list(measured(list(compress(experience, ~out)), family))
        rules = {(rule.kind, rule.name): rule for rule in learn_step_rules(gather_cases(known, som))}
        neighbourhoods = learn_neighbourhoods(known, som)
        for table in compress(experience, out):
            for each in measured([table], family):
                probe, evidence = each.probe, each.probe.evidence
                rule = rule_for(rules, probe.kind, probe.name)
                if rule and probe.partner and probe.kind != "sequence" and evidence.error and each.gain:
                    record = neighbourhoods.record(probe.step.method, som.locate(each.attribute[None])[0][0])
                    features = each.circumstances.describe(evidence, each.attribute, record)
                    worth = rule.expected(features, evidence) - CAUTION[probe.kind] * evidence.error
                    yield {
                        "table": table.name,
                        "worth": worth,
                        "sureness": worth / evidence.error,
                        "gain": each.gain,
                    }


def main(db: Path | None) -> None:
    experience, rows = read_experience(db or SHIPPED), []
    som = learn_map(experience)
    for family in FAMILIES:
        claims = pd.DataFrame(_judged(experience, som, family))
        tables = claims.groupby("table")[["worth", "gain"]].sum() > 0
        taken = claims.worth > 0
        rows.append(
            {
                "model": family,
                "tables": len(tables),
                "whether: right": f"{(tables.worth == tables.gain).mean():.0%}",
                "the commoner answer": f"{tables.gain.value_counts(normalize=True).max():.0%}",
                "claims": len(claims),
                "which: AUC": f"{roc_auc_score(claims.gain > 0, claims.sureness):.2f}",
                "mean gain if taken": f"{claims.gain[taken].mean():+.1%}",
                "if refused": f"{claims.gain[~taken].mean():+.1%}",
            }
        )
    print_table("Whether derived columns help a table, and which ones", rows)
