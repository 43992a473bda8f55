"""The engine's options as the command line names them."""

import shlex

from ipt_engine.messages.options import Option

_FLAGS = {"kinds": "kind", "groups": "group"}
_OPPOSITES = {"header": "no-header", "day_first": "month-first"}


def as_flag(option: Option) -> str:
    name = _OPPOSITES[option.name] if option.value is False else _FLAGS.get(option.name, option.name)
    given = [part for part in (option.column, option.value) if not isinstance(part, bool | None)]
    argument = "=".join(repr(part) if part in (".", ",") else shlex.quote(str(part)) for part in given)
    return f"--{name.replace('_', '-')} {argument}".rstrip()
