"""What each field of a sequence file must hold. Import it only to load one: pydantic is slow to import.

Fields that are not named here pass unchecked.
"""

import re
from dataclasses import fields
from typing import Annotated, Any, Literal, NotRequired, TypedDict, get_type_hints

import pandas as pd
from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config

from ipt_engine.messages.errors import InputError
from ipt_engine.reading.cells import to_days
from ipt_engine.reading.options import FileOptions, Reading
from ipt_engine.tables import Kind
from ipt_engine.tables.appearance import Appearance
from ipt_engine.tables.kinds import NUMBERS

_Count = Annotated[int, Field(ge=0, le=10_000_000)]
_Character = Annotated[str, Field(min_length=1, max_length=1)]
_NARROWER = {
    "compression": Literal["gzip", "bz2", "xz", "zip", None],
    "quote": _Character,
    "escape": _Character | None,
}
_READING = {
    name: _NARROWER.get(name, _Count if hint is int else hint)
    for name, hint in get_type_hints(Reading).items()
}
_Reading = TypedDict("_Reading", _READING, total=False)  # type: ignore[misc]


def _usable_reading(stored: dict[str, Any]) -> dict[str, Any]:
    FileOptions(**{field.name: stored.get(field.name) for field in fields(FileOptions)})
    if stored.get("format") in ("csv", "arff", "json") and not stored.get("encoding"):
        raise ValueError("it names no encoding")
    return stored


_Appearance = TypedDict("_Appearance", get_type_hints(Appearance), total=False)  # type: ignore[misc]


class _Schema(TypedDict):
    target: str
    kinds: dict[str, Annotated[Kind, Field(strict=False)]]
    names: NotRequired[list[str]]
    identifiers: NotRequired[list[str]]
    forms: NotRequired[dict[str, str]]
    reading: NotRequired[Annotated[_Reading, AfterValidator(_usable_reading)] | None]
    target_position: NotRequired[_Count | None]
    group: NotRequired[str | None]
    unvarying: NotRequired[list[str]]
    summary_levels: NotRequired[list[str]]
    spelled_labels: NotRequired[bool]
    task: NotRequired[Literal["classification", "regression"]]
    order_by: NotRequired[str | None]
    order_form: NotRequired[list[str]]
    clocks: NotRequired[list[str]]
    default: NotRequired[Literal["standard", "native"]]
    appearance: NotRequired[_Appearance | None]


def _consistent(schema: _Schema) -> _Schema:
    if not schema["kinds"]:
        raise ValueError("it has no columns")
    names = schema.get("names")
    if names and (absent := {*schema["kinds"], *schema.get("identifiers", ())}.difference(names)):
        raise ValueError(f"its names lack the column {min(absent)!r}")
    if absent := set(schema.get("clocks", ())).difference(schema["kinds"]):
        raise ValueError(f"its clock {min(absent)!r} is not a feature")
    forms = [(schema["kinds"].get(name, ""), form) for name, form in schema.get("forms", {}).items()]
    if order_by := schema.get("order_by"):
        order_form = schema.get("order_form", [])
        if order_by not in (names or ()):
            raise ValueError(f"its names lack the column {order_by!r}")
        if len(order_form) != 2 or order_form[0] not in NUMBERS:
            raise ValueError("its order_form should be numeric or date, and then a form")
        forms.append((order_form[0], order_form[1]))
    for form in {form for kind, form in forms if kind == Kind.DATE}:
        try:
            to_days(pd.Series(["1"]), form)
        except ValueError, re.error:
            raise ValueError(f"{form!r} is not a date format") from None
    return schema


class _Step(TypedDict):
    method: str
    parameters: NotRequired[dict[str, Any]]  # Each method checks its own.
    enabled: NotRequired[bool]


class _Derived(TypedDict):
    name: Annotated[str, Field(pattern=r"[^\x00]$")]  # NumPy would cut a last NUL off the name.
    step: _Step
    inputs: list[str]


class _Finding(TypedDict):
    columns: list[str]
    method: str
    text: str


class _Decided(TypedDict):
    column: str
    method: str
    value: dict[str, int]


class _Origin(TypedDict, total=False):
    scoring: str | None
    own_splits: bool
    findings: list[_Finding]
    decisions: list[_Decided]


_File = TypedDict(
    "_File",
    {
        "format": Annotated[int, Field(ge=1)],
        "schema": Annotated[_Schema, AfterValidator(_consistent)],
        "derived": NotRequired[list[_Derived]],
        "local": dict[str, list[_Step]],
        "global": list[_Step],
        "origin": NotRequired[_Origin],
        "model": NotRequired[str | None],
        "options": NotRequired[dict[str, Any] | None],  # The command line checks those that it uses.
    },
)
_FILE = TypeAdapter(with_config(ConfigDict(strict=True))(_File))


def check_form(stored: object) -> None:
    try:
        _FILE.validate_python(stored)
    except ValidationError as errors:
        error = errors.errors()[0]
        fault = str(error["ctx"]["error"]) if error["type"] == "value_error" else error["msg"]
        raise wrong_field(".".join(map(str, error["loc"])) or "its content", fault) from None


def wrong_field(place: str, fault: str) -> InputError:
    fault = re.sub("^Input", "it", fault).replace("Field required", "it is missing").rstrip(".")
    return InputError(f"This is not a saved sequence: {place} is wrong ({fault}).")
