"""The fields of a request, checked. None of them names a path, a URL or a Python object."""

from typing import Annotated, Any, Literal

from flask import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails, to_json

from ipt_engine.messages.errors import unknown
from ipt_engine.messages.options import Option, Wording
from ipt_engine.models.catalogue import MODELS
from ipt_engine.models.row_metrics import ROW_METRICS
from ipt_engine.tables import ReadOptions
from ipt_engine.tables.target import Task
from recommender.service.controls import as_control
from recommender.service.problems import Refusal

# JSON is parsed by the process that serves everyone, where a file is only passed on to a worker.
MAX_JSON_BYTES = 10_000_000

Name = Annotated[str, Field(max_length=1000)]
_SOME = Field(min_length=1, fail_fast=True)


class TableFields(BaseModel):
    """How to read the table. Whatever is left out is worked out from the data."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    target: Name | None = Field(None, description="The column to predict. The last one if left out.")
    task: Literal["classification", "regression"] | None = Field(
        None, description="If left out, the model or the metric decides, or else the target."
    )
    separator: Name | None = Field(None, description="One character, `tab` or `space`.")
    encoding: Name | None = Field(None, description="Such as `utf-8` or `cp1252`.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    skip_rows: int | None = Field(None, ge=0, le=10**6, description="Lines above the header.")
    sheet: Name | None = Field(None, description="A workbook's sheet.")
    day_first: bool | None = Field(None, description="Whether 01/02 is the first of February.")
    kind: list[Name] = Field([], description="A column's kind, as in `zip=categorical`.")
    keep: list[Name] = Field([], description="Columns to use although they would be left out.")
    ignore: list[Name] = Field([], description="Columns that are not features.")
    group: Name | None = Field(None, description="Not a feature; a search never splits a group's rows.")
    wording: Literal["fields", "page"] = Field(
        "fields", description="Whether messages name options by these fields or by the page's controls."
    )

    @property
    def option_names(self) -> Wording:
        return as_control if self.wording == "page" else as_field

    def read_options(self, likely_task: Task | None = None) -> ReadOptions:
        kinds = {column: kind for column, _, kind in (each.rpartition("=") for each in self.kind)}
        shared = self.model_dump(include=TableFields.model_fields.keys() - {"target", "kind", "wording"})
        return ReadOptions(kinds=kinds, likely_task=likely_task, **shared)


class QuestionFields(TableFields):
    """The table, the model and, with `search_seconds`, the search."""

    model: Name = Field("linear", json_schema_extra={"enum": [*MODELS]}, description="The model.")
    scoring: Name | None = Field(
        None, examples=list(ROW_METRICS), description="Any scikit-learn scorer. If left out, accuracy or r2."
    )
    order_by: Name | None = Field(None, description="Train on earlier rows and test on later ones, by it.")
    readable: bool = Field(True, description="False adds stacked steps, such as tree leaves.")
    reject: list[Name] = Field(
        [], description="Steps not to take: `income=log` for one column, or `log` for all."
    )
    search_seconds: float = Field(0, ge=0, description="Above 0, also start a warm search of this length.")
    search_evaluations: int | None = Field(None, ge=1, description="End it after this many candidates.")
    seed: int = Field(0, ge=0, lt=2**32, description="The search's seed.")


class Rows(BaseModel):
    """A table as JSON: one object for each row, or one list for each row and perhaps `columns`."""

    rows: Annotated[list[dict[str, Any]], _SOME] | Annotated[list[list[Any]], _SOME]
    columns: list[Name] | None = None


class TableRows(TableFields, Rows):
    """A table as JSON."""


class QuestionRows(QuestionFields, Rows):
    """A question with its table as JSON."""


JSON_FORMS: dict[type[TableFields], type[Rows]] = {TableFields: TableRows, QuestionFields: QuestionRows}


def as_field(option: Option) -> str:
    """One of the engine's options as a request names it."""
    if option.name.startswith("max_"):  # No request can change a limit.
        return f"the service's --{option.name.replace('_', '-')}"
    name = {"kinds": "kind", "groups": "group"}.get(option.name, option.name)
    value = str(option.value).lower() if isinstance(option.value, bool) else option.value
    return f"`{'='.join(str(part) for part in (name, option.column, value) if part is not None)}`"


def read_request[Fields: TableFields](request: Request, wanted: type[Fields]) -> tuple[Fields, str, bytes]:
    """The fields, the file's name and its content, from a multipart form or from JSON."""
    try:
        if request.is_json:
            if (request.content_length or 0) > MAX_JSON_BYTES:
                raise Refusal(
                    413, f"A JSON body may have {MAX_JSON_BYTES:,} bytes. Upload the rows as a file."
                )
            given = JSON_FORMS[wanted].model_validate_json(request.get_data(cache=False), strict=True)
            fields = wanted.model_validate(given.model_dump(exclude=set(Rows.model_fields)))
            table = given.rows if given.columns is None else {"columns": given.columns, "data": given.rows}
            return fields, "rows.json", to_json(table, inf_nan_mode="null")
        if request.mimetype not in ("multipart/form-data", "application/x-www-form-urlencoded", ""):
            raise Refusal(415, "Send multipart/form-data with a `file`, or application/json with `rows`.")
        fields = wanted.model_validate(_form(request))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise Refusal(400 if first["type"] == "json_invalid" else 422, _in_words(first, wanted)) from None
    if list(request.files) != ["file"] or len(request.files.getlist("file")) > 1:
        raise Refusal(422, "Send the table as one uploaded file, in the multipart field `file`.")
    upload = request.files["file"]
    # The name only hints at the format and appears in messages. It never becomes a path.
    return fields, " ".join((upload.filename or "").split())[-200:] or "the file", upload.read()


def _form(request: Request) -> dict[str, Any]:
    """A browser sends the fields that were left blank too."""
    given = {name: [value for value in values if value] for name, values in request.form.lists()}
    return {
        name: values if name in ("kind", "keep", "ignore", "reject") or len(values) > 1 else values[0]
        for name, values in given.items()
        if values and name != "file"
    }


def _in_words(error: ErrorDetails, wanted: type[TableFields]) -> str:
    if not error["loc"]:
        return f"The body must be a JSON object with `rows`. {error['msg']}."
    name = str(error["loc"][0])[:100]
    if error["type"] == "extra_forbidden":
        return str(unknown("field", name, wanted.model_fields))
    if name == "rows":
        return "`rows` must be a list with an object for each row, or with a list for each row."
    return f"`{name}`: {error['msg']}."
