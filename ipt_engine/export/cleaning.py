"""The lines that turn raw cells into numbers, days and levels, for the columns that need it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from ipt_engine.export.draft import ScriptDraft
from ipt_engine.export.expressions import listing, pattern, quoted
from ipt_engine.export.layout import WIDTH, indented
from ipt_engine.reading.cells import MISSING_MARKERS, decimal_mark, form_parts
from ipt_engine.reading.measures import RANGE
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.appearance import Appearance, date_pattern, number_marks
from ipt_engine.tables.kinds import NUMBERS
from ipt_engine.tables.typed_columns import LARGEST_MAGNITUDE

FINITE = ".replace([np.inf, -np.inf], np.nan)"
BOUND = f".clip({-LARGEST_MAGNITUDE:.0e}, {LARGEST_MAGNITUDE:.0e})"
_SPACED = '.str.split().str.join(" ")'
_NEEDLESS_ZEROS = r'{r"^(-?)0*(\d+(\.\d*[1-9])?)(?(3)|\.?)0*$": r"\1\2"}'
_PLAIN_NUMBERS = f"text = text.replace(regex={_NEEDLESS_ZEROS})"
# Under a condition, that line would be too long.
_PLAIN_NUMBERS_APART = [f"zeros = {_NEEDLESS_ZEROS}", "text = text.replace(regex=zeros)  # 01 and 1.0 are 1."]
_SPELLED_NUMBERS = r'text = text.replace(regex={r"^(-?\d+)\.0$": r"\1"})'
_TRUTH_VALUES = 'text = text.replace(regex={"^([ty1]|yes)$": "true", "^(f|no?|0)$": "false"})'
_REMARKS = {"DATES": "In days.", "WRITTEN": "As plain numbers.", "WORDS": "One spelling for each value."}
_NAMES = {
    "spaced": 'X = pd.DataFrame(X).rename(columns=lambda name: " ".join(str(name).split()))',
    "irregular": "X = as_frame(X).set_axis(clean_names(as_frame(X).columns), axis=1)",
}


def appearance(schema: Schema) -> Appearance:
    """A sequence of format 1 does not say how its table was written, so its script expects anything."""
    if schema.appearance:
        return schema.appearance
    names = [*schema.kinds, schema.target]
    traits = dict.fromkeys(("irregular", "numbered", "accented", "none"), names)
    unknown = Appearance(names="irregular", traits=traits, footer=[""], quirks=["spaces", "index"])
    return replace(unknown, labels="number") if schema.target_decimal else unknown


def cleaning_lines(
    draft: ScriptDraft,
    schema: Schema,
    columns: Collection[str],
    as_levels: Collection[str],
    as_floats: Collection[str],
) -> list[str]:
    """The body of a function of X, or nothing if all is plain.

    Texts `as_levels` may lose their case. Numbers `as_floats` go to a step that takes no None for a gap.
    """
    seen, kinds = appearance(schema), {name: kind for name, kind in schema.features if name in columns}
    alike = defaultdict(list)
    for name, kind in kinds.items():
        if kind in NUMBERS:
            alike[kind, tuple(conversion(schema, name, kind, "X[name]"))].append(name)
    lines = []
    for (kind, steps), names in alike.items():
        if steps:
            *statements, values = conversion(schema, names[0], kind, cells := _cells(names))
            title = "DATES" if kind is Kind.DATE else "WRITTEN"
            body = [*statements, *assignment(cells, values, depth=1 + (len(names) > 1))]
            lines += _for_each(draft, names, body, title)
    if huge := seen.having("huge", kinds):
        chosen = f"X[{draft.in_any_order(huge, 'HUGE', 18)}]"
        lines.append(f"{chosen} = {chosen}{BOUND}")
    words = {name: kind for name, kind in kinds.items() if kind not in NUMBERS}
    lines += _word_lines(draft, schema, words, as_levels)
    first = [_NAMES[seen.names]] if seen.names != "plain" else []
    if floats := [name for name in alike.get((Kind.NUMERIC, ()), ()) if name in as_floats]:
        first.append(f"X = X.astype(dict.fromkeys({draft.in_any_order(floats, 'FLOATS', 48)}, float))")
    return [*(first or ["X = X.copy()"]), *lines] if first or lines else []


def assignment(cells: str, values: str, depth: int = 1) -> list[str]:
    """Two plain lines where the formatter would break one into three."""
    fits = 4 * depth + len(whole := f"{cells} = {values}") <= WIDTH
    return [whole] if fits else [f"values = {values}", f"{cells} = values"]


def _cells(names: list[str]) -> str:
    return f"X[{quoted(names[0])}]" if len(names) == 1 else "X[name]"


def _for_each(draft: ScriptDraft, names: list[str], body: list[str], title: str) -> list[str]:
    if len(names) == 1:
        return body
    head = f"for name in {draft.in_any_order(names, title, 70)}:"
    remarked = f"{head}  # {_REMARKS[title]}"
    return [remarked if len(remarked) + 4 <= WIDTH else head, *indented(body)]


def conversion(schema: Schema, name: str, kind: Kind, cells: str) -> list[str]:
    """Any statements, and then the expression that gives `cells` as numbers. Nothing if they are."""
    seen, form = appearance(schema), dict(schema.forms).get(name, "")
    if seen.has(name, "irregular"):
        read = "to_days" if kind is Kind.DATE else "to_numbers"
        return [f"pd.Series({read}({cells}, {quoted(form)}), {cells}.index){FINITE}"]
    if seen.has(name, "strays"):
        numbers = f'numbers = pd.to_numeric({cells}, errors="coerce").astype(float)'
        if not form:
            return [numbers, f"numbers{FINITE}"]
        return [
            f"pattern = {pattern(RANGE.pattern)}",
            f"ends = {cells}.astype(str).str.extract(pattern).astype(float)",
            numbers,
            f"numbers.fillna(ends.mean(axis=1)){FINITE}",
        ]
    if blanks := [cell for cell in seen.blanks.get(name, ()) if cell]:
        cells = f"{cells}.mask({cells}.isin({listing(['', *blanks])}))"
    elif name in seen.blanks and kind is Kind.NUMERIC:
        cells = f'{cells}.replace("", np.nan)'
    if kind is Kind.DATE:
        return [
            f"dates = pd.to_datetime({cells}, format={quoted(date_pattern(form))}, utc=True)",
            '(dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)',
        ]
    finite = FINITE if seen.has(name, "recast") else ""
    if marks := seen.marks.get(name) or (number_marks(",") if decimal_mark(form) == "," else {}):
        pairs = ", ".join(f"{pattern(old)}: {pattern(new)}" for old, new in marks.items())
        numbers = f"{cells}.replace(regex=marks).astype(float){finite}"
        if factors := seen.factors.get(name):
            sizes = ", ".join(f"{quoted(unit)}: {size!r}" for unit, size in factors.items())
            return [f"marks = {{{pairs}}}", f"sizes = unit_sizes({cells}, {{{sizes}}})", f"{numbers} * sizes"]
        return [f"marks = {{{pairs}}}", numbers]
    return [f"{cells}.astype(float){finite}"] if finite or name in seen.marks else []


def _word_lines(
    draft: ScriptDraft, schema: Schema, kinds: dict[str, Kind], as_levels: Collection[str]
) -> Iterator[str]:
    seen, forms = appearance(schema), dict(schema.forms)
    alike = defaultdict(list)
    for name, kind in kinds.items():
        parts = form_parts("" if kind is Kind.BOOLEAN else forms.get(name, ""))
        whole = kind is Kind.TEXT and name not in as_levels
        levels = tuple(sorted(MISSING_MARKERS & parts.keys() - {""}))
        alike[whole, whole or "cased" in parts, levels].append(name)
    # A `whole` text keeps its case and has no gaps. `levels` are words such as "na" that mark no gap here.
    for (whole, cased, levels), names in alike.items():
        text = f'{_cells(names)}.astype("string").fillna("")'
        body, spaced = [], _SPACED if cased else f"{_SPACED}.str.lower()"
        if nul := seen.having("nul", names):
            text += r'.str.replace("\0", "")'
        if nul or len(f"    text = {text}{spaced}") > WIDTH:
            body, text = [f"text = {text}"], "text"
        body.append(f"text = {text}{spaced}")
        if seen.having("accented", names):
            body.append('text = text.str.normalize("NFC")')
        body += _amending_lines(draft, schema, {name: kinds[name] for name in names})
        gaps = f"set(GAPS) - {{{', '.join(map(quoted, levels))}}}" if levels else "GAPS"
        lowered = "text.str.lower()" if cased else "text"
        filling = ', ""' if whole else ""
        body.append(f"{_cells(names)} = text.mask({lowered}.isin({gaps}){filling})")
        yield from _for_each(draft, names, body, "WORDS")


def _amending_lines(draft: ScriptDraft, schema: Schema, kinds: dict[str, Kind]) -> Iterator[str]:
    """What makes 01 and 1.0 one level, or yes and true. Each is for the columns that need it."""
    seen, forms = appearance(schema), dict(schema.forms)
    parts = {
        name: form_parts(forms.get(name, "")) for name, kind in kinds.items() if kind is Kind.CATEGORICAL
    }
    plain = [name for name in parts if "spelled" not in parts[name]]
    numbered, padded = seen.having("numbered", plain), defaultdict(list)
    for name in numbered:
        if (digits := parts[name].get("digits", "")).isdecimal():
            padded[f"text = text.mask(text.str.isdecimal(), text.str.zfill({int(digits)}))"].append(name)
    truths = [name for name, kind in kinds.items() if kind is Kind.BOOLEAN]
    numbered += seen.having("numbered", truths)
    # Where it does no harm to any column, it is done to all, which spares a line.
    amendments = {
        _PLAIN_NUMBERS: list(kinds) if numbered and len(plain + truths) == len(kinds) else numbered,
        **padded,
        _SPELLED_NUMBERS: [name for name in parts if name not in plain],
        _TRUTH_VALUES: truths,
    }
    for line, names in amendments.items():
        if len(names) == len(kinds):
            yield line
        elif names:
            yield f"if name in {draft.in_any_order(names, 'FLAGS' if names is truths else 'CODES', 66)}:"
            yield from indented(_PLAIN_NUMBERS_APART if line == _PLAIN_NUMBERS else [line])
