"""The one JSON form of each answer, which the command line prints and the service returns."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from enum import Enum
from typing import Any, cast

import numpy as np

from ipt_engine.evidence.diagnosis import findings
from ipt_engine.evidence.findings import Finding
from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Wording, worded
from ipt_engine.methods import Method, all_methods
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import MODELS
from ipt_engine.question import Question, pose
from ipt_engine.search.outcome import Evaluation, Progress
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Limits, Table
from ipt_engine.tables.target_column import check_target
from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
from recommender.views import document_types as shapes
from recommender.views.column_groups import Explained, lay_out, outline
lazy from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES, characterise

# Enough points to draw a search's course, in about 100 kB.
MAX_HISTORY = 500

# The meta-features are named for classes. A quantity is read in bands, and those with no name mean nothing.
_FOR_A_QUANTITY = {
    "class entropy": "entropy of the target's bands",
    "distance between class centres": "distance between the lowest band and the highest",
    "best column's share of class entropy": "best column's share of the bands' entropy",
    "share of class entropy explained": "share of the bands' entropy explained",
    "class signal in gaps": "target signal in gaps",
    "class signal in its gaps": "target signal in its gaps",
    "linear model's error rate": "share of variance that a linear model leaves",
    "best model's error rate": "share of variance that the best model leaves",
    "classes": "",
    "table's classes": "",
    "imbalance (log10)": "",
    "minority recall that a linear model lacks": "",
}


def suggestions_document(advice: Advice[Proposal]) -> shapes.SuggestionsDocument:
    """It holds no timing, so the same question always gets the same document."""
    suggestions = [
        _filled(
            shapes.SuggestionDocument,
            each,
            rank=rank,
            **_sequence(each.sequence, each.reasons, advice.question),
        )
        for rank, each in enumerate(advice.proposals, 1)
    ]
    return {
        **_question(advice.question, advice.notices, advice.findings),
        "suggestions": suggestions,
        "placements": [_filled(shapes.PlacementDocument, each) for each in advice.placements],
        "clusters": _plain(advice.clusters),
    }


def search_document(result: AdvisedOutcome) -> shapes.SearchDocument:
    return _filled(
        shapes.SearchDocument,
        result,
        warm_start=result.advice is not None,
        seconds=round(result.seconds, 3),
        **_question(result.question, result.notices, result.findings),
        **_sequence(result.sequence, result.reasons, result.question),
        history=_history(result.history),
        comparison=result.comparison and _filled(shapes.ComparisonDocument, result.comparison),
    )


def progress_document(progress: Progress) -> shapes.ProgressDocument:
    return _filled(
        shapes.ProgressDocument,
        progress,
        fraction=round(progress.fraction, 3),
        seconds=round(progress.seconds, 3),
        outline=outline(progress.best),
        sequence=progress.best.to_dict(),
    )


def profile_document(table: Table, wording: Wording) -> shapes.ProfileDocument:
    """The table may have any target. If that cannot be predicted, a notice says so."""
    notices = list(table.notices)
    of_dataset: dict[str, float | None] = {}
    of_columns: dict[str, dict[str, float | None]] = {}
    found: tuple[Finding, ...] = ()
    try:
        check_target(table.schema.target, table.target, Limits())
    except InputError as error:
        notices.append(Message("There are no meta-features or findings. {}", error))
    else:
        if table.schema.features:
            of_dataset, of_columns = _meta_features(table)
            try:
                found = findings(pose(table))
            except InputError as error:
                notices.append(Message("There are no findings. {}", error))
    return {
        "rows": len(table),
        "unlabelled": table.unlabelled,
        "target": table.schema.target,
        "task": table.target.task.value,
        "reading": asdict(table.schema.reading) if table.schema.reading else None,
        "notices": [worded(each, wording) for each in notices],
        "columns": [
            _filled(shapes.ColumnDocument, column, meta_features=of_columns.get(column.name, {}))
            for column in table.columns
        ],
        "findings": [_filled(shapes.FindingDocument, each) for each in found],
        "meta_features": of_dataset,
    }


def methods_document() -> shapes.MethodsDocument:
    return {"methods": [_method(each) for each in all_methods()], "models": list(MODELS)}


def _meta_features(table: Table) -> tuple[dict[str, float | None], dict[str, dict[str, float | None]]]:

    def named(names: Iterable[str], values: Iterable[float]) -> dict[str, float | None]:
        names = (_FOR_A_QUANTITY.get(name, name) for name in names) if table.target.is_quantity else names
        return {name: _plain(value) for name, value in zip(names, values, strict=True) if name}

    measured = characterise(table)
    return named(DATASET_FEATURES, measured.dataset), {
        column: named(ATTRIBUTE_FEATURES, values)
        for column, values in zip(measured.columns, measured.attributes, strict=True)
    }


def _filled[Document](shape: type[Document], source: object, **given: Any) -> Document:
    """Each field of `shape` that is not `given` is the attribute of `source` with the same name."""
    copied = {name: _plain(getattr(source, name)) for name in shape.__annotations__ if name not in given}
    return cast(Document, given | copied)


def _plain(value: Any) -> Any:
    """As JSON holds it, which has no NaN or infinity."""
    if isinstance(value, tuple | list | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, Enum):
        return value.value
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _question(question: Question, notices: Iterable[str], found: Iterable[Finding]) -> shapes.QuestionEntries:
    table = question.table
    return {
        "target": table.schema.target,
        "rows": len(table),
        "features": len(table.schema.features),
        "task": question.task.value,
        "classes": None if table.target.is_quantity else len(table.classes),
        "model": question.model.name,
        "family": question.model.family.name,
        "scoring": question.scoring.name,
        "notices": list(notices),
        "findings": [_filled(shapes.FindingDocument, each) for each in found],
    }


def _sequence(sequence: Sequence, reasons: Iterable[Reason], question: Question) -> shapes.SequenceEntries:
    layout = lay_out(sequence, reasons)
    return {
        "outline": outline(sequence),
        "readable": sequence.readable,
        "groups": [
            {
                "columns": list(group.columns),
                "kind": group.kind.value,
                "steps": [_explained(each) for each in group.steps],
                "default": [_step(step) for step in group.default],
                "left_out": group.left_out,
            }
            for group in layout.groups
        ],
        "global_steps": [_explained(each) for each in layout.global_steps],
        "sequence": {**sequence.to_dict(), "model": question.model.name},
    }


def _step(step: Step) -> shapes.StepDocument:
    return {"method": step.method, "parameters": dict(step.parameters)}


def _explained(each: Explained) -> shapes.ExplainedDocument:
    step: shapes.ExplainedDocument = {
        "method": each.step.method,
        "parameters": dict(each.step.parameters),
        "reason": each.reason,
        "contribution": _plain(each.contribution),
    }
    if each.worth:
        step["worth"] = {"share": float(f"{each.worth.share:.4g}"), "part": each.worth.part}
    return step


def _history(history: tuple[Evaluation, ...]) -> list[shapes.EvaluationDocument]:
    leaders = [index for index, each in enumerate(history) if each.leads][-MAX_HISTORY // 2 :]
    stride = math.ceil(len(history) / (MAX_HISTORY - len(leaders))) if len(history) > MAX_HISTORY else 1
    kept = {*leaders, *range(0, len(history), stride)}
    return [
        _filled(
            shapes.EvaluationDocument,
            each,
            number=index + 1,
            outline=outline(each.sequence),
            seconds=round(each.seconds, 3),
        )
        for index, each in enumerate(history)
        if index in kept
    ]


def _method(method: Method) -> shapes.MethodDocument:
    return {
        "name": method.name,
        "family": method.family,
        "summary": method.summary,
        "scope": "derived" if method.takes else "local" if method.is_local else "global",
        "kinds": sorted(kind.value for kind in method.kinds.union(*method.takes)),
        "stage": method.stage.name.lower(),
        "readable": method.readable,
        "changes_rows": method.changes_rows,
        "parameters": [
            {"name": name, "default": space.default, "values": str(space)}
            for name, space in method.parameters.items()
        ],
    }
