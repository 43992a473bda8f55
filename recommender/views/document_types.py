"""The shapes of the JSON answers. `documents` fills them, and the service describes them."""

from typing import Any, Literal, NotRequired, TypedDict


class StepDocument(TypedDict):
    """A method with its parameters."""

    method: str
    parameters: dict[str, bool | int | float | str]


class WorthDocument(TypedDict):
    """The `share` of the default's squared error that one `part` of a suggestion should remove.

    Steps that were weighed together are one part. Counted once each, the parts add up to `expected_skill`.
    """

    share: float
    part: int


class ExplainedDocument(StepDocument):
    """A step and why it is there. After a search, `contribution` is what the score loses without it.

    A suggestion's steps have a `worth` instead, where it was measured on this table.
    """

    reason: str
    contribution: float | None
    worth: NotRequired[WorthDocument]


class GroupDocument(TypedDict):
    """Columns with the same steps for the same reasons. `default` is what the default adds to those.

    `left_out` says that their own values do not reach the model: they are dropped, or are a clock.
    """

    columns: list[str]
    kind: str
    steps: list[ExplainedDocument]
    default: list[StepDocument]
    left_out: bool


class SequenceEntries(TypedDict):
    """`sequence` is the saved form, which `ipt apply` and `ipt export` read."""

    outline: str
    readable: bool
    groups: list[GroupDocument]
    global_steps: list[ExplainedDocument]
    sequence: dict[str, Any]


class FindingDocument(TypedDict):
    """A fact about the `columns`, or about the whole table if there are none.

    `text` leaves out the name of a single column, so show that beside it.
    """

    columns: list[str]
    kind: str
    text: str


class QuestionEntries(TypedDict):
    """`family` is the family that `model` is taken for. `classes` is null for a quantity."""

    target: str
    rows: int
    features: int
    task: Literal["classification", "regression"]
    classes: int | None
    model: str
    family: str
    scoring: str
    notices: list[str]
    findings: list[FindingDocument]


class SuggestionDocument(SequenceEntries):
    """Gains are over the default, in the metric's own units: 0.02 is two points of accuracy.

    `expected_skill` is the share of the default's squared error that it should remove. It is null where
    the gain comes from other datasets alone. `gain_range` and `skill_range` should hold four times in five.
    """

    rank: int
    name: str
    expected_gain: float | None
    expected_skill: float | None
    skill_range: list[float | None] | None
    gain_range: list[float | None]
    width: int
    cost: float | None


class PlacementDocument(TypedDict):
    """Where a column falls on the map, and the attributes seen before that lie nearest."""

    column: str
    cell: list[int]
    cluster: int
    cluster_name: str
    precedents: list[str]
    unusual: bool


class SuggestionsDocument(QuestionEntries):
    """Suggestions, best first. `clusters` is the map: the cluster of each cell, row by row."""

    suggestions: list[SuggestionDocument]
    placements: list[PlacementDocument]
    clusters: list[list[int]]


class EvaluationDocument(TypedDict):
    """One candidate. These scores steered the search, so the best is higher than new rows will give."""

    number: int
    outline: str
    status: Literal["complete", "raced out", "failed"]
    seconds: float
    score: float | None
    baseline: float | None
    leads: bool
    failure: str | None


class ComparisonDocument(TypedDict):
    """The answer beside the default, on `folds` splits that each trained on at most `rows` rows.

    With `stand_in`, a smaller model of the same kind was fitted.
    """

    score: float
    baseline_score: float
    gain_error: float
    rows: int
    folds: int
    stand_in: bool


class SearchDocument(QuestionEntries, SequenceEntries):
    """`score` is what to expect on new rows. The scores are null unless the model could be measured
    on all the rows, and `comparison` is what was measured.

    A long `history` is thinned, keeping the candidates that took the lead. A result that version 0.1.0
    stored has no `findings` in its list, and no `comparison`.
    """

    measured: bool
    score: float | None
    baseline_score: float | None
    gain: float | None
    gain_error: float | None
    comparison: NotRequired[ComparisonDocument | None]
    width: int
    warm_start: bool
    evaluations: int
    seconds: float
    interrupted: bool
    history: list[EvaluationDocument]


class ProgressDocument(TypedDict):
    """A running search and its best sequence so far. `fraction` is of the budget."""

    fraction: float
    seconds: float
    evaluations: int
    score: float | None
    baseline_score: float | None
    outline: str
    sequence: dict[str, Any]


class ColumnDocument(TypedDict):
    """`missing` counts cells. `used` means used as a feature, so never the target."""

    name: str
    kind: str
    missing: int
    used: bool
    reason: str
    meta_features: dict[str, float | None]


class ProfileDocument(TypedDict):
    """`rows` counts those with a label. Findings and meta-features need a target that can be predicted."""

    rows: int
    unlabelled: int
    target: str
    task: Literal["classification", "regression"]
    reading: dict[str, Any] | None
    notices: list[str]
    columns: list[ColumnDocument]
    findings: list[FindingDocument]
    meta_features: dict[str, float | None]


class ParameterDocument(TypedDict):
    """`values` says in words what is allowed."""

    name: str
    default: bool | int | float | str
    values: str


class MethodDocument(TypedDict):
    """A local method works on columns of its `kinds`, and a global one on the whole table."""

    name: str
    family: str
    summary: str
    scope: Literal["local", "global", "derived"]
    kinds: list[str]
    stage: str
    readable: bool
    changes_rows: bool
    parameters: list[ParameterDocument]


class MethodsDocument(TypedDict):
    """The catalogue: every registered method, and the models known by name."""

    methods: list[MethodDocument]
    models: list[str]
