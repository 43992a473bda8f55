"""The error that a user can mend, as distinct from a fault of the program."""

from collections.abc import Iterable
from difflib import get_close_matches

_NAMES_SHOWN = 12


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the remedy."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the closest ones."""
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    close = [folded[match] for match in get_close_matches(str(name).casefold(), folded, cutoff=0.5)]
    if close:
        return InputError(f"Unknown {what} {name!r}. Closest: {', '.join(map(repr, close))}.")
    more = ", ..." if len(names) > _NAMES_SHOWN else "."
    return InputError(f"Unknown {what} {name!r}. Known: {', '.join(map(repr, names[:_NAMES_SHOWN]))}{more}")
