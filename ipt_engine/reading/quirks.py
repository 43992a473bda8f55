"""What our parsers take in their stride, and a single call of pandas must be told."""

import re

from ipt_engine.reading.options import Reading

_GLANCE_BYTES = 100_000


def delimited_quirks(text: bytes, reading: Reading) -> tuple[str, ...]:
    separator, start = (reading.separator or " ").encode(), text[:_GLANCE_BYTES]
    # Free text has a space after a comma too, so most separators must.
    spaces = 2 * start.count(separator + b" ") > start.count(separator) or separator + b' "' in start
    empty = re.compile(rb'(?m)^(?:""| )*+(?:%b(?:""| )*+)++$' % re.escape(separator))
    found = {"spaces": spaces, "empty rows": empty.search(start) or empty.search(text[-_GLANCE_BYTES:])}
    return tuple(filter(found.get, found)) if separator != b" " else ()


def json_layout(text: bytes) -> tuple[str, ...]:
    """Whether it has "records" in one array or on "lines" of their own. Nothing for any other layout."""
    if re.match(rb"\s*\[\s*\{", text):
        return ("records",)
    return ("lines",) if re.match(rb"\{[^\n]*\}\n\{", text) else ()
