"""Counts, lists of names and the defaults, as messages write them."""

from collections.abc import Sequence

DEFAULTS = {
    "standard": "median imputation, standard scaling and one-hot encoding",
    "native": "gaps left in place, no scaling and one column for each categorical feature",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(names: Sequence[str], most: int = 5, quoted: bool = True) -> str:
    """The first `most` names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) if quoted else name for name in names[:most]) + more
