"""Users' text made safe to print: a name or a cell must never steer the terminal."""

import re

# Control characters, line separators, bidirectional overrides and lone surrogates.
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with each control character spelled out as Python would write it."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)
