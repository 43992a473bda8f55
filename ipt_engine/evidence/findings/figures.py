"""Numbers, shares, dates and cells as findings write them."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

type Writer = Callable[[float, int], str]

MONTHS = [str(name) for name in pd.date_range("2000", periods=12, freq="MS").month_name()]
_LONGEST_CELL = 40


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    size = abs(value)
    if size and not 1e-5 <= size < 1e15:
        text = f"{value:.{digits}g}"
    else:
        places = max(0, digits - 1 - math.floor(math.log10(size))) if size else 0
        text = f"{value + 0.0:,.{places}f}"
        text = text.rstrip("0").rstrip(".") if places else text
    return text.replace("-", "−")


def plain(value: float, digits: int = 3) -> str:
    """Without commas, as years and codes are written."""
    return number(value, digits).replace(",", "")


def exact(value: float) -> str:
    """A value that the user may search the column for."""
    return plain(value, 10)


def share(part: float, digits: int = 2) -> str:
    """Never rounded to none or all."""
    if 0 < part < 1e-4:
        return "under 0.01%"
    if 0.9999 < part < 1:
        return "over 99.99%"
    return f"{number(100 * part, max(digits, 4 if part > 0.999 else 3 if part > 0.99 else 1))}%"


def date(days: float, digits: int = 3) -> str:
    """From days since 1970. More `digits` add the time of day."""
    moment = np.datetime64(round(min(max(days, -1e8), 1e8) * 1440), "m")
    return str(moment).replace("T", " ") if digits > 3 else str(moment.astype("datetime64[D]"))


def apart(values: Iterable[float], write: Writer = number, digits: int = 3) -> list[str]:
    """With as many digits as it takes to tell the values apart."""
    values = list(values)
    for more in range(5):
        if len(set(texts := [write(value, digits + more) for value in values])) == len(set(values)):
            return texts
    return [write(value, digits) for value in values]


def quoted(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…")


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)
