import hashlib

import pytest

from ipt_engine.messages.errors import InputError
from metadb.sources import read_folder
from metadb.store.provenance import Dataset

MANIFEST = """\ufeffname,family, Split ,target,origin,licence
a,letters,train,y,UCI,CC0
b,letters,test,y,,
c,,published,,,
d.parquet,,train,,,
e,,,,,
gone,,train,,,
"""


@pytest.fixture
def folder(tmp_path):
    for name in ("a.csv", "b.csv", "c.tsv.gz", "d.csv", "d.parquet", "e.csv", "README.md", ".hidden.csv"):
        (tmp_path / name).write_text(name)
    return tmp_path


def names(corpus):
    return [source.dataset.name for source in corpus.sources]


def test_without_a_manifest_every_table_is_its_own_family(folder):
    corpus = read_folder(folder)
    assert names(corpus) == ["a", "b", "c", "d.csv", "d.parquet", "e"]
    assert corpus.sources[0].dataset == Dataset("a", "a", hashlib.sha256(b"a.csv").hexdigest())


def test_a_manifest_admits_only_its_training_rows(folder):
    (folder / "manifest.csv").write_text(MANIFEST, encoding="utf-8")
    corpus = read_folder(folder)
    assert names(corpus) == ["a", "d.parquet"]
    digest = hashlib.sha256(b"a.csv").hexdigest()
    assert corpus.sources[0].dataset == Dataset("a", "letters", digest, "y", "UCI", "CC0")
    assert [name for name, _ in corpus.skipped] == ["gone"]
    assert names(read_folder(folder, ["a"])) == ["a"]


@pytest.mark.parametrize(
    ("manifest", "only", "message"),
    [
        (MANIFEST, ["b"], "split 'test'"),
        (MANIFEST, ["d.parqet"], "Closest: 'd.parquet'"),
        ("name,split\na,test\n", [], "no row whose split is 'train'"),
        ("file\na\n", [], "Line 2 .* no 'name'"),
        ("name\na\na\n", [], "lists 'a' twice"),
        ("", [], "lists no datasets"),
    ],
)
def test_a_bad_manifest_or_name_is_explained(folder, manifest, only, message):
    (folder / "manifest.csv").write_text(manifest, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_folder(folder, only)


def test_a_manifest_gives_the_task_the_groups_and_the_order(folder):
    rows = "a,Regression,shop,\nb,,,day\nc,ranking,,\ne,,shop,day\n"
    (folder / "manifest.csv").write_text(f"name,task,group,order_by\n{rows}")
    corpus = read_folder(folder)
    assert [source.dataset.roles for source in corpus.sources] == [
        ("regression", "shop", ""),
        ("", "", "day"),
    ]
    assert "'ranking'" in dict(corpus.skipped)["c"]
    assert "each decide how rows are split" in dict(corpus.skipped)["e"]


def test_a_missing_or_empty_folder_is_explained(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        read_folder(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no tables"):
        read_folder(tmp_path)
