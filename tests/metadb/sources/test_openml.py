"""Against a stand-in on loopback that gives OpenML's XML replies and error codes."""

import hashlib
import re
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from threading import Thread

import pandas as pd
import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.reading.arff import read_arff
from ipt_engine.tables import ReadOptions, read_table
from metadb.sources.openml import read_openml

pytestmark = pytest.mark.skipif(find_spec("openml") is None, reason="needs the openml extra")

PLAIN, BUSY, NO_TARGET, TWO_TARGETS, PRIVATE, BAD_CHECKSUM, UNKNOWN, SPARSE, LISTS, PARQUET, LOST_PARQUET = (
    range(1, 12)
)
DATED, QUANTITY = 12, 13
ARFF = """@relation toy
@attribute serial numeric
@attribute class {no,yes}
@attribute size numeric
@attribute code {1,2,3}
@attribute leak numeric
@data
""" + "".join(
    f"{n},{'yes' if n % 2 else 'no'},{n % 7 / 2 if n else '?'},{n % 3 + 1},{n}\n" for n in range(40)
)
SPARSE_ARFF = (
    ARFF.partition("@data")[0]
    + "@data\n"
    + "".join(f"{{0 {n}, 1 yes, 2 {n / 2}, 3 2}}\n" if n % 2 else f"{{0 {n}}}\n" for n in range(40))
)
DATED_ARFF = re.sub(
    r"(?m)^(\d.*,)(\d+)$",
    lambda row: f"{row[0]},{int(row[2]) % 9 + 1}/2/2024",
    ARFF.replace("@data", "@attribute day date d/M/yyyy\n@data"),
)


def xml(root, content):
    return f'<oml:{root} xmlns:oml="http://openml.org/openml">{content}</oml:{root}>'


def tags(**values):
    return "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in values.items() if value)


def error(code, message):
    return 412, xml("error", tags(code=code, message=message))


class OpenML(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests[path] += 1
        status, text = self.reply(path)
        self.send_response(status)
        self.send_header("Content-Type", "text/xml; charset=utf-8")
        content = text.encode() if isinstance(text, str) else text
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def reply(self, path):
        if path.startswith("/data/v1/download/"):
            return 200, {SPARSE: SPARSE_ARFF, DATED: DATED_ARFF}.get(int(path.split("/")[4]), ARFF)
        if path.startswith("/datasets"):
            # Parquet files come from an S3 store, which is first asked for its region.
            if "location" in self.path:
                return 200, '<LocationConstraint xmlns="http://s3.amazonaws.com/doc/2006-03-01/"/>'
            frame = read_arff(ARFF.encode()).assign(size=7.5 + pd.RangeIndex(40) % 4)
            return (200, frame.to_parquet()) if f"/{PARQUET}/" in path else (404, "")
        if path == "/api/v1/xml/study/99":
            about = tags(id=99, main_entity_type="task", name="Suite", description="Toys", status="active")
            members = tags(data=tags(data_id=PLAIN) + tags(data_id=BUSY), tasks=tags(task_id=1))
            return 200, xml("study", about + tags(creation_date="2020-01-01", creator=1) + members)
        if not (match := re.fullmatch(r"/api/v1/xml/data/(\d+)", path)):
            return error(601, "Study does not exist")
        number = int(match[1])
        if number == BUSY and self.server.requests[path] == 1:
            return error(107, "Database connection error")
        if number in (PRIVATE, UNKNOWN):
            return error(112, "No access granted") if number == PRIVATE else error(111, "Unknown dataset")
        address = f"http://127.0.0.1:{self.server.server_port}"
        content = {BAD_CHECKSUM: "", SPARSE: SPARSE_ARFF, DATED: DATED_ARFF}.get(number, ARFF)
        description = tags(
            id=number,
            name=f"toy{number}",
            version=1,
            format="Sparse_ARFF" if number == SPARSE else "ARFF",
            creator="A. Author",
            licence="Public",
            url=f"{address}/data/v1/download/{number}/toy.arff",
            parquet_url=f"{address}/datasets/{number}/toy.pq" * (number in (PARQUET, LOST_PARQUET)),
            default_target_attribute={NO_TARGET: "", TWO_TARGETS: "class,code", QUANTITY: "size"}.get(
                number, "class"
            ),
            row_id_attribute="serial, leak" if number == LISTS else "serial",
            ignore_attribute="class" if number == LISTS else "leak",
            md5_checksum=hashlib.md5(content.encode()).hexdigest(),
        )
        return 200, xml("data_set_description", description)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for folder in ("openml", ".openml"):
        (tmp_path / folder).mkdir()
    (tmp_path / "openml" / "config").write_text("connection_n_retries = 2\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), OpenML) as http:
        http.requests = Counter()
        Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/api/v1/xml"
        http.shutdown()


def test_ids_and_suites_become_a_corpus_and_unusable_datasets_are_skipped(server):
    ids = [PLAIN, NO_TARGET, TWO_TARGETS, PRIVATE, BAD_CHECKSUM, UNKNOWN]
    corpus = read_openml(ids, ["99"], server=server)
    assert [source.dataset.name for source in corpus.sources] == ["toy1", "toy2"]
    source = corpus.sources[0]
    assert (source.dataset.origin, source.dataset.licence) == ("OpenML 1 (A. Author)", "Public")
    table = read_table(source.read(), source.dataset.target)
    assert table.schema.kinds == {"size": "numeric", "code": "categorical"}
    assert (list(table.raw), list(table.classes)) == (["size", "code"], ["no", "yes"])
    assert table.raw["size"].isna().sum() == 1
    expected = ["0 target columns", "2 target columns", "No access", "Checksum", "Unknown dataset"]
    for (_, reason), words in zip(corpus.skipped, expected, strict=True):
        assert words in reason
        assert "127.0.0.1" not in reason


def test_sparse_and_parquet_files_and_lists_of_identifiers_give_the_same_columns(server):
    corpus = read_openml([SPARSE, LISTS, PARQUET, LOST_PARQUET], server=server)
    assert not corpus.skipped
    tables = [read_table(source.read(), "class", ReadOptions(keep=["code"])) for source in corpus.sources]
    assert [table.schema.kinds for table in tables] == [{"size": "numeric", "code": "categorical"}] * 4
    assert [table.raw["size"][2] for table in tables] == [0, 1, 9.5, 1]


def test_a_dense_file_with_dates_is_read(server):
    corpus = read_openml([DATED], server=server)
    assert not corpus.skipped
    table = read_table(corpus.sources[0].read(), "class")
    assert table.schema.kinds == {"size": "numeric", "code": "categorical", "day": "date"}
    assert table.typed()["day"][:2].tolist() == [19754, 19755]


def test_a_cached_copy_that_still_holds_an_identifier_is_made_again(server):
    (source,) = read_openml([LISTS], server=server).sources
    pd.read_parquet(source.path).assign(leak=1).to_parquet(source.path)
    assert read_openml([LISTS], server=server).sources == (source,)


def test_a_nominal_target_holds_classes_and_a_numeric_one_a_quantity(server):
    corpus = read_openml([PLAIN, SPARSE, QUANTITY], server=server)
    assert [source.dataset.task for source in corpus.sources] == ["classification"] * 2 + ["regression"]


def test_an_unknown_suite_is_explained(server):
    with pytest.raises(InputError, match=r"OpenML suite '5'.*Study does not exist"):
        read_openml(suites=["5"], server=server)
