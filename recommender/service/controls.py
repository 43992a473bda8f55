"""The page's controls by name, so that its form and the messages that point to them agree."""

from typing import Any

from ipt_engine.messages.options import Option

LABELS = {
    "target": "Target",
    "task": "Task",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "header": "Header",
    "skip_rows": "Skip rows",
    "sheet": "Sheet",
    "day_first": "Dates",
}
# The words for each value of the reading options that are lists.
VALUES: dict[str, dict[Any, str]] = {
    "decimal": {".": "point", ",": "comma"},
    "header": {True: "first row", False: "none"},
    "day_first": {True: "day first", False: "month first"},
}
# What a column can be used as, by the field that says so.
USES = {"keep": "feature", "ignore": "ignored", "group": "group", "order_by": "time order"}


def as_control(option: Option) -> str:
    """One of the engine's options as the page names it."""
    name = {"groups": "group"}.get(option.name, option.name)
    if name.startswith("max_"):
        return "a setting"
    if name in USES:
        return f"“Use: {USES[name]}” under “Columns”"
    if name == "kinds":
        return f"“Kind{f': {option.value}' if option.value else ''}” under “Columns”"
    label, value = LABELS.get(name, name), VALUES.get(name, {}).get(option.value, option.value)
    return f"“{label}”" if value is None else f"“{label}: {value}”"
