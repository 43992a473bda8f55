"""The engine names options, and each interface words them as its users write them."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import ipt_engine
from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import as_argument, without_remedies, worded
from ipt_engine.question import pose
from ipt_engine.tables import Limits, read_table
from recommender.cli.flags import as_flag
from recommender.service.fields import as_field
from recommender.views.documents import profile_document

ROWS = "".join(f"u{row},{row % 7 / 2},{row % 2}\n" for row in range(40))


def test_no_string_in_the_engine_names_a_flag():
    named = []
    for path in Path(ipt_engine.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        named += [(path.name, text) for text in texts if re.search(r"(?<![\w-])--[a-z]", str(text))]
    # These two are ruff's, which formats scripts.
    assert set(named) == {("script.py", "--isolated"), ("script.py", "--no-cache")}


@pytest.mark.parametrize(
    ("wording", "keep", "order", "limit"),
    [
        (
            as_argument,
            "ReadOptions(keep=['{user} id'])",
            "ReadOptions(day_first=False)",
            "Limits(max_rows=...)",
        ),
        (as_flag, "--keep '{user} id'", "--day-first or --month-first", "with --max-rows"),
        (as_field, "`keep={user} id`", "`day_first=true` or `day_first=false`", "the service's --max-rows"),
    ],
)
def test_each_interface_words_notices_and_errors_its_own_way(wording, keep, order, limit):
    data = f"{{user}} id,x,y\n{ROWS}".encode()
    table = pickle.loads(pickle.dumps(read_table(data, "y")))
    assert keep in pose(table, wording=wording).notices[0]
    assert keep in profile_document(table, wording)["notices"][0]
    with pytest.raises(InputError) as doubt:
        read_table(b"when,y\n01/02/2024,a\n03/04/2024,b\n05/04/2024,b\n")
    assert order in worded(doubt.value, wording)
    with pytest.raises(InputError) as excess:
        read_table(data, limits=Limits(max_rows=5))
    assert limit in worded(excess.value, wording)
    assert without_remedies(excess.value) == "The table has more than 5 rows."
