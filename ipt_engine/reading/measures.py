"""Numbers that come with a unit or a bound, ranges, and lengths of time written as text."""

import math
import re

BOUND = re.compile(r"^(?:[<>]=?|[≤≥~≈])\s*|(?<=\d)\+(?!\d)")
RANGE = re.compile(r"^\s*(\d+(?:\.\d+)?)\s*(?:-|–|to)\s*(\d+(?:\.\d+)?)\s*$")
WITH_UNIT = re.compile(r"(.*?\d)(\s*)((?:[^\W\d_]|°)(?:[^\W\d_]|[°/ ]){0,15}(?:[23](?<=m[23]))?)\.?")
_DURATION = re.compile(
    r"(?:(-?\d+) days?,?\s*\+?|(-))?(?:(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AP])M)?)?",
    re.IGNORECASE,
)
# Units of one quantity, each as a multiple of one of them.
_SCALES = (
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1e-3, "cl": 1e-2, "dl": 0.1, "l": 1},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"day": 86_400, "week": 604_800, "month": 2_629_800, "year": 31_557_600},
    {"kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
)

_OTHER_UNITS = (
    "nm um µm μm yd m² m2 cm² cm2 km² km2 ft² sqm sqft ha m³ m3 cm³ cm3 cc gal µg μg mcg ns µs μs yr mo wk "
    "mph kph kmh kmpl mpg rpm bpm hz khz mhz ghz V mv kv ma mah W kw mw wh kwh mwh hp bhp kj cal kcal "
    "pa hpa kpa mpa bar psi mmhg db ppm ppb px dpi mp kib mib gib kbp mbp gbp deg pc"
)
_KNOWN_UNITS = frozenset(_OTHER_UNITS.split()).union(*_SCALES)


def is_unit(space: str, written: str) -> bool:
    """A known symbol, or a word that stands apart, as in "3 beds". The a of 12a is part of a code."""
    return (
        unit_name(written) in _KNOWN_UNITS
        or written.startswith("°")
        or any(unit_name(part) in _KNOWN_UNITS for part in written.split("/") if len(written) > 2)
        or bool(space and len(written.strip()) > 2)
    )


def unit_name(written: str) -> str:
    """One name for "Years" and "year". A lone letter keeps its case, because 5G is no weight."""
    name = written.strip() if len(written) == 1 and written != "L" else written.strip().lower()
    return name.removesuffix("s") if len(name) > 2 and "/" not in name else name


def unit_factor(written: str, wanted: str) -> float:
    """What turns a number in one unit into the `wanted` one, or NaN."""
    if (name := unit_name(written)) == wanted:
        return 1.0
    return next((s[name] / s[wanted] for s in _SCALES if name in s and wanted in s), math.nan)


def duration_seconds(text: str) -> float:
    """Of "2 days 03:00:00" or "1:30:00". A time of day counts from midnight."""
    if not (parts := _DURATION.fullmatch(text)) or not (parts[1] or parts[3]):
        return math.nan
    days, _, hours, minutes, seconds = (float(part or 0) if part != "-" else 0 for part in parts.groups()[:5])
    if parts[6]:
        hours = hours % 12 + 12 * (parts[6] in "Pp")
    return (days * 86_400 + hours * 3600 + minutes * 60 + seconds) * (-1 if parts[2] else 1)
