"""The pipeline of a script whose steps cannot learn from X and y as they come."""

from ipt_engine.export.cleaning import appearance
from ipt_engine.export.draft import ScriptDraft
from ipt_engine.export.expressions import quoted
from ipt_engine.export.layout import indented
from ipt_engine.export.reader import target_conversion
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.appearance import date_pattern

_UNTIDY = ("irregular", "strays", "gaps", "spellings", "recast")


def clock(schema: Schema, cleaner: str) -> str:
    """The expression for the column that orders the rows, as something that sorts by time."""
    name, (kind, form) = quoted(str(schema.order_by)), schema.order_form
    if schema.order_by in schema.kinds:
        return f"{cleaner}(X)[{name}]" if cleaner else f"X[{name}]"
    if kind == Kind.DATE:
        return f"pd.to_datetime(X[{name}], format={quoted(date_pattern(form))}, utc=True)"
    return f"pd.to_numeric(X[{name}])"


def training_class(
    draft: ScriptDraft, sequence: Sequence, cleaner: str, resamples: bool, transforms: bool
) -> list[str]:
    """Nothing, unless a step must get its rows in time or a target that `read` has not cleaned."""
    schema, seen, in_time = sequence.schema, appearance(sequence.schema), sequence.plan().reads_order
    untidy = any(seen.has(schema.target, trait) for trait in _UNTIDY) or schema.target in seen.marks
    # Our own supervised methods know a quantity by its type.
    typed = seen.labels != "text" and "is_quantity" in draft.namespace
    if not (in_time or typed or (untidy and not schema.reading)):
        return []
    *statements, values, cast = target_conversion(schema, "y", from_file=False)
    table = "as_frame" if seen.names == "irregular" else "pd.DataFrame"
    lines = [f"X, y = {table}(X), pd.Series(np.ravel(y))"]
    lines += [*statements, f"y = {values}"] if values != "y" else []
    lines.append("rows = np.flatnonzero(y.notna())")
    if in_time:
        lines.append(
            f'rows = rows[np.argsort({clock(schema, cleaner)}.rank().to_numpy()[rows], kind="stable")]'
        )
    lines.append(f"return X.iloc[rows], y.iloc[rows]{cast}")
    purpose = "the rows that have a target" + (", from the earliest to the latest" if in_time else "")
    methods = ["def taken(self, X, y):", *indented(lines)]
    for name in ["fit", "score"] if untidy and not transforms else ["fit"]:
        methods += ["", f"def {name}(self, X, y):", f"    return super().{name}(*self.taken(X, y))"]
    if transforms and not resamples:
        back = [
            "X, y = self.taken(X, y)",
            "return _safe_indexing(super().fit_transform(X, y), np.argsort(y.index))",
        ]
        methods += ["", "def fit_transform(self, X, y):", *indented(back)]
    base = "ResamplingPipeline" if resamples else "Pipeline"
    return [f"class TrainingRows({base}):", *indented([f'"""Learns from {purpose}."""', "", *methods])]
