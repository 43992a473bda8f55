"""What is not a table is called by its name, and no table is taken for one of those."""

import gzip
import inspect
import io
import textwrap

import numpy as np
import pytest
from matplotlib.figure import Figure

from ipt_engine.messages.errors import InputError
from ipt_engine.tables import read_like, read_table
from tests.ipt_engine.reading.people import as_bytes, zipped

SENTENCES = [
    "The harbour was quiet that morning, and the boats lay still.",
    "Nobody had told the keeper; he found out at noon, from a café owner, and went home.",
    "It rained.",
    'She said, "We shall see about that", and closed the door behind her.',
    "By evening the wind had turned to the north.",
]
PROSE = " ".join(SENTENCES)
C = '#include <stdio.h>\n\nint main(void) {\n    int a = 1, b = 2;\n    printf("%d", a);\n    return 0;\n}\n'


def picture(format):
    Figure(figsize=(1, 1)).savefig(file := io.BytesIO(), format=format)
    return file.getvalue()


OTHERS = {
    **{format: (picture(format), "a picture") for format in ("png", "jpg", "tiff", "webp")},
    "gif": (b"GIF89a\x01\0\x01\0\x80\0\0", "a picture"),
    "gzipped picture": (gzip.compress(picture("png")), "a picture"),
    "pdf": ("%PDF-1.7", "a PDF"),
    "docx": (zipped(**{"[Content_Types].xml": "", "word/document.xml": ""}), "a Word document"),
    "pptx": (zipped(**{"[Content_Types].xml": "", "ppt/presentation.xml": ""}), "a presentation"),
    "odt": (zipped(mimetype="application/vnd.oasis.opendocument.text", **{"content.xml": ""}), "a text doc"),
    "doc": (b"\xd0\xcf\x11\xe0" + bytes(1148) + "WordDocument\0".encode("utf-16-le"), "a Word document"),
    "rtf": (r"{\rtf1\ansi Hello}", "a text document"),
    "noise": (np.random.default_rng(0).bytes(5000), "binary data"),
    "one paragraph": (PROSE, "prose"),
    "a sentence a line": ("\n".join(SENTENCES * 20), "prose"),
    "wrapped": ("Notes\n\n" + "\n\n".join([textwrap.fill(PROSE, 60)] * 9), "prose"),
    "prose in UTF-16": ("\n".join(SENTENCES).encode("utf-16"), "prose"),
    "python": (inspect.getsource(textwrap), "source code"),
    "short python": ("import os\n\ndef f(a, b):\n    return os.path.join(a, b)\n", "source code"),
    "c": (C, "source code"),
    "shell": ("#!/bin/sh\nls -l\n", "source code"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_it_is_named_without_advice_on_options(kind):
    content, what = OTHERS[kind]
    with pytest.raises(InputError, match=rf"it is {what}.*, not a table\. Use delimited text"):
        read_table(as_bytes(content))


def lines(pattern, count=30):
    plain = [each.replace(",", "").replace('"', "").replace(";", "") for each in SENTENCES]
    return "".join(pattern.format(plain[row % 5], "pq"[row % 2], row % 7) + "\n" for row in range(count))


@pytest.mark.parametrize(
    "text",
    [
        "text,y\n" + lines("{},{}"),
        "text, y\n" + lines("{}, {}"),
        "text\ty\n" + lines("{0}, {0}\t{1}"),
        "text y\n" + lines('"{}" {}'),
        "text,y\n" + lines('"{0}\n\n{0}\n{0}",{1}'),
        "code,y\n" + lines('"def f():\n    x = {2};\n    return x",{1}'),
        "  a   b   y\n" + lines("  {2}   1{2}   {1}"),
        "one two three four y\n" + lines("red green w{2} blue {1}"),
        "BMI,GIF8,y\n" + lines("2{2},{2}.5,{1}"),
        lines("# {}", 60) + "a,b,y\n" + lines("{2},1{2},{1}"),
    ],
    ids=range(10),
)
def test_a_table_of_sentences_or_of_code_is_a_table(text):
    assert len(read_table(text.encode(), "y")) == 30


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            "id,text,y\n1,Fine.,p\n2,Good.,q\n" + "".join(f"3,{each},p\n" for each in SENTENCES),
            "Quote cells|header",
        ),
        ("text~y\n" + lines("{}~{}"), "separator"),
    ],
    ids=["unquoted", "unusual separator"],
)
def test_a_table_that_is_hard_to_read_still_gets_advice(text, advice):
    with pytest.raises(InputError, match=advice):
        read_table(text.encode(), "y")


def test_a_second_file_may_hold_nothing_but_sentences():
    schema = read_table(("text,y\n" + lines("{},{}")).encode()).schema
    assert len(read_like(("text\n" + lines("{}")).encode(), schema)) == 30
