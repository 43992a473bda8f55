"""Files that are not tables, known well enough to say what they are. No option would make them readable."""

import re
import zipfile
from collections import Counter

from ipt_engine.messages.errors import InputError

# Each is long enough, or holds a byte odd enough, not to be the start of a header such as "BMI".
_SIGNATURES = {
    "a PDF": rb"%PDF",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}"
    rb"|\0...ftyp(hei|avi|mif)|\s*<svg\b",
    "sound or video": rb"ID3[\x02-\x04]|OggS\0|fLaC[\0\x80]|RIFF....(WAVE|AVI )|\0...ftyp|\x1a\x45\xdf\xa3",
    "a web page or XML": rb"(?i:\s*<(!doctype|html|\?xml))",
    "a text document": rb"\{\\rtf",
    "source code": rb"#! ?/|<\?php",
    "a program": rb"\x7fELF|MZ\x90\0|\xcf\xfa\xed\xfe",
    "a Git LFS pointer": rb"version https://git-lfs",
    "a tar archive": rb".{257}ustar",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a pickle": rb"\x80[\x02-\x05]",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "an Arrow file": rb"ARROW1",
    "a NumPy or HDF5 file": rb"\x93NUMPY|\x89HDF",
    "a SQLite database": rb"SQLite format",
}
_OFFICE_MEMBERS = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a presentation"}
_OLD_OFFICE_STREAMS = {"WordDocument": "a Word document", "PowerPoint Document": "a presentation"}
_OPEN_DOCUMENTS = {b"text": "a text document", b"presentation": "a presentation", b"graphics": "a picture"}

_HEAD_BYTES = 50_000
# Control characters that neither lay out text nor serve as separators. They are 8% of random bytes.
_CONTROLS, _BINARY_SHARE = re.compile(rb"[\x02-\x08\x0e-\x19]"), 0.03
_SEPARATORS = ",;|\t:~^#@\x01\x1f"
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\n ])"(?!""\w)(?:[^"]|"")*+(?:"(?![^,;|\t\n ])|\Z)')
# People put a space after punctuation, and programs that write tables seldom do.
_TIGHT = re.compile(r"[,;|][^\s]|\S *\t")
_CODE = re.compile(
    r"[{};]$|\):$|^[)\]}]|^[\w.\[\]]+(: [\w.\[\], |]+)? [-+:]?(=|<-) |^[\w.]+\("
    r"|^(//|/\*|#(include|define|if|endif)|@\w|</?\w+[ >])"
    r"|^(import|from \S+ import|def|class|return|if|elif|else:|for|function|package|assert|raise)\b.*[_.:(=]"
    r"|^import \w+$|^[\w.]+,$|^(SELECT|FROM|WHERE|CREATE|INSERT) "
)
_WORD = re.compile(r"\W*[^\W\d_]+(?:['’-][^\W\d_]+)*\W*")


def not_a_table(name: str, what: str) -> InputError:
    return InputError(
        f"Cannot read {name}: it is {what}, not a table. Use delimited text, ARFF, Parquet, xlsx or JSON."
    )


def by_signature(data: bytes) -> str | None:
    return next((what for what, start in _SIGNATURES.items() if re.match(start, data[:512], re.DOTALL)), None)


def zipped_document(archive: zipfile.ZipFile) -> str | None:
    members = archive.namelist()
    if "mimetype" in members:
        return _OPEN_DOCUMENTS.get(archive.open("mimetype").read(100).rpartition(b".")[2].strip())
    return next((what for member, what in _OFFICE_MEMBERS.items() if member in members), None)


def old_office_document(data: bytes) -> str | None:
    """Ask only once the file has failed as a workbook, since a workbook may embed such a document."""
    streams = _OLD_OFFICE_STREAMS.items()
    return next((what for stream, what in streams if f"{stream}\0".encode("utf-16-le") in data), None)


def is_binary(data: bytes) -> bool:
    head = data[:_HEAD_BYTES]
    return len(_CONTROLS.findall(head)) > max(_BINARY_SHARE * len(head), 10)


def by_text(text: bytes) -> str | None:
    """Any sign of rows at either end of the file counts for a table, whose faults then get their advice."""
    start = _lines(text[:_HEAD_BYTES])[:200]
    if _has_rows(start):
        return None
    end = _lines(text[-_HEAD_BYTES:])[-20:]
    if len(end) > 5 and _has_rows(end, share=0.9):
        return None
    if is_binary(text):
        return "binary data"
    if sum(bool(_CODE.search(line)) for line in start) > len(start) / 4:
        return "source code"
    words = [word for line in start for word in line.split()]
    plain = [word for word in words if _WORD.fullmatch(word)]
    # Words between spaces with no end of a sentence among them are the cells of ragged rows.
    has_sentences = sum(word.endswith((".", "!", "?", ":")) for word in plain) > len(words) / 100
    return "prose" if has_sentences and len(plain) > max(len(words) / 2, 2 * len(start)) else None


def _lines(text: bytes) -> list[str]:
    """Those that are not blank or comments, with a digit in place of each quoted cell."""
    lines = map(str.strip, _QUOTED_CELL.sub("0", text.decode(errors="replace")).split("\n"))
    return [line for line in lines if line and not line.startswith("# ")]


def _has_rows(lines: list[str], share: float = 0.7) -> bool:
    if sum(bool(_TIGHT.search(line)) for line in lines) >= share * len(lines):
        return True
    by_marks = ([line.rstrip(mark).count(mark) for line in lines] for mark in _SEPARATORS)
    by_spaces = [len(line.split()) - 1 for line in lines]
    return any(
        max(Counter(filter(None, counts)).values(), default=0) >= max(share * len(lines), 2)
        for counts in (*by_marks, by_spaces)
    )
