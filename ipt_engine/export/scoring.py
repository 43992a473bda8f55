"""The end of a script: run as a program, it scores the pipeline as the answer did."""

from sklearn.metrics import get_scorer_names

from ipt_engine.export.cleaning import appearance
from ipt_engine.export.expressions import quoted
from ipt_engine.export.layout import indented
from ipt_engine.export.training_rows import clock
from ipt_engine.models.row_metrics import TASK_METRICS
from ipt_engine.models.scoring import ONE_SIDED, resolve_scoring
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Schema
from ipt_engine.tables.target import Task

_SHUFFLED = "(shuffle=True, random_state=0)"
# scikit-learn's own scorers give no number for a fold that lacks a class.
_OWN_SCORERS = {"roc_auc": "mean_auc", "neg_log_loss": "log_likelihood"}


def main_block(sequence: Sequence, model: Estimator | None, cleaner: str) -> list[str]:
    if model is None:
        lines = [
            "X, y = read(sys.argv[1])",
            "build_pipeline().fit(X, y)",
            'print(f"Fitted on {len(X):,} rows.")',
        ]
        return ['if __name__ == "__main__":', *indented(lines)]
    schema, origin = sequence.schema, sequence.origin
    usual = TASK_METRICS[schema.task][0].__name__
    metric = "neg_log_loss" if origin.scoring == "log_loss" else origin.scoring or usual
    differences = ["the answer had its own groups or splits"] if origin.own_splits else []
    if metric not in get_scorer_names():
        metric, differences = usual, [*differences, "the answer had its own scorer"]
    *preparing, scorer = _scorer(metric)
    *splitting, how = _folds(schema, cleaner)
    if appearance(schema).has(schema.target, "lone") and not schema.order_by:
        split = "X, y, groups" if schema.group else "X, y"
        splitting += [
            f"folds = folds.split({split})  # A model needs both classes.",
            "folds = [(train, test) for train, test in folds if y.iloc[train].nunique() > 1]",
        ]
    arguments = "groups=groups, cv=folds" if schema.group and not schema.order_by else "cv=folds"
    if metric != usual:
        arguments += f', scoring={scorer}, error_score="raise"'
    # A fold of one class has no AUC, and only such a fold may be passed over.
    mean = "np.nanmean(scores)" if scorer == "mean_auc" else "scores.mean()"
    plain = not preparing and len(splitting) == 1 and not schema.group
    lines = [] if plain else ["X, y = read(sys.argv[1])"]
    lines += [*splitting, *preparing]
    data = "*read(sys.argv[1])" if plain else "X, y"
    lines.append(f"scores = cross_val_score(build_pipeline(), {data}, {arguments})")
    remark = f" ({' and '.join(differences)})" if differences else ""
    lines.append(f'print(f"{metric} on {how}{remark}: {{{mean}:.4f}}")')
    return ['if __name__ == "__main__":  # Run it on a file for its score.', *indented(lines)]


def _scorer(metric: str) -> list[str]:
    """Any statements, and then the scorer."""
    if metric in ONE_SIDED:
        if metric == "average_precision":
            options = 'response_method=("decision_function", "predict_proba"), pos_label=positive'
        else:
            options = 'pos_label=positive, average="binary" if len(sizes) == 2 else "macro"'
        return [
            "sizes = y.value_counts().sort_index(ascending=False)",
            "positive = 1 if 1 in sizes or len(sizes) > 2 else sizes.idxmin()",
            f"scorer = make_scorer({metric}_score, {options})",
            "scorer",
        ]
    return [_OWN_SCORERS.get(resolve_scoring(metric).name, quoted(metric))]


def _folds(schema: Schema, cleaner: str) -> list[str]:
    """The statements that define `folds`, and then their description."""
    if schema.order_by:
        return [
            "# The earlier half of the rows only trains, and five periods follow it.",
            f'share = {clock(schema, cleaner)}.rank(method="max", pct=True)',
            "period = np.ceil(10 * share - 5).clip(0)",
            "folds = [(period < n, period == n) for n in np.unique(period.dropna())[1:]]",
            "later rows",
        ]
    # scikit-learn cannot stratify by classes such as 1.5.
    by_class = schema.task is Task.CLASSIFICATION and appearance(schema).labels != "number"
    stratified = "Stratified" if by_class else ""
    if schema.group:
        return [
            f"groups = X[{quoted(schema.group)}].factorize(use_na_sentinel=False)[0]",
            f"folds = {stratified}GroupKFold(min(groups.max() + 1, 5), {_SHUFFLED[1:]}",
            "unseen groups",
        ]
    return [f"folds = {stratified}KFold{_SHUFFLED}", "unseen rows"]
