"""A corpus from a folder of tables, with or without a manifest."""

import csv
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.tables.target import Task
from metadb.sources.corpus import Corpus, Source, file_digest
from metadb.store.provenance import Dataset

MANIFEST = "manifest.csv"
# Without a manifest only these count as tables, so that notes and scripts can lie beside them.
SUFFIXES = (".arff", ".csv", ".dat", ".data", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx")
_COMPRESSIONS = (".bz2", ".gz", ".xz", ".zip")


def read_folder(folder: str | Path, only: Collection[str] = ()) -> Corpus:
    """The folder's datasets, or those named in `only`. Files are hashed here and parsed by the workers."""
    return read_folders([folder], only)


def read_folders(folders: Iterable[str | Path], only: Collection[str] = ()) -> Corpus:
    """Datasets of one name in several folders are all kept, and the store numbers the later ones."""
    listings = {Path(folder): _listing(Path(folder)) for folder in folders}
    listed = [entry for entries in listings.values() for entry in entries]
    training = [entry for entry in listed if entry.is_training]
    for name in only:
        if name not in {entry.name for entry in training}:
            split = next((entry.row["split"] for entry in listed if entry.name == name), None)
            if split is None:
                raise unknown("dataset", name, [entry.name for entry in training])
            raise InputError(f"{name!r} is in the split {split!r}. Only 'train' is built from.")
    for folder, entries in listings.items():
        if not any(entry.is_training for entry in entries):
            raise InputError(
                f"{folder / MANIFEST} has no row whose split is 'train'. Mark the datasets to build from."
                if entries
                else f"{folder} holds no tables. Add files that end in {', '.join(SUFFIXES)}."
            )
    sources, skipped = [], []
    for entry in training:
        if only and entry.name not in only:
            continue
        try:
            sources.append(_source(*entry))
        except InputError as error:
            skipped.append((entry.name, str(error)))
    return Corpus(tuple(sources), tuple(skipped))


class _Entry(NamedTuple):
    name: str
    row: dict[str, str]
    path: Path

    @property
    def is_training(self) -> bool:
        return self.row.get("split", "train").casefold() == "train"


def _listing(folder: Path) -> list[_Entry]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name a folder that holds one table per file.")
    files = _tables(folder)
    rows = _manifest(folder / MANIFEST) if (folder / MANIFEST).exists() else {name: {} for name in files}
    return [_Entry(name, row, files.get(name, folder / name)) for name, row in rows.items()]


def _source(name: str, row: dict[str, str], path: Path) -> Source:
    task = row.get("task", "").casefold()
    if task not in ("", *Task):
        raise unknown("task", task, [known.value for known in Task])
    if row.get("group") and row.get("order_by"):
        raise InputError("Its group and order_by each decide how rows are split. Give one in the manifest.")
    dataset = Dataset(
        name=name,
        family=row.get("family") or name,
        sha256=file_digest(path),
        target=row.get("target", ""),
        origin=row.get("origin", ""),
        licence=row.get("licence") or row.get("license", ""),
        task=task,
        group_by=row.get("group", ""),
        order_by=row.get("order_by", ""),
    )
    return Source(dataset, path)


def _tables(folder: Path) -> dict[str, Path]:
    """Table files by their names without the suffix, or with it where two would share a name."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    stems = {}
    for path in paths:
        plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path
        hidden = path.name.startswith((".", "~$"))
        if plain.suffix.lower() in SUFFIXES and path.name != MANIFEST and not hidden and path.is_file():
            stems[path] = plain.stem
    counts = Counter(stems.values())
    return {stem if counts[stem] == 1 else path.name: path for path, stem in stems.items()}


def _manifest(path: Path) -> dict[str, dict[str, str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(csv.DictReader(file, restval=""))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {path} ({error}). Save it as comma-separated UTF-8.") from error
    rows = {}
    for number, line in enumerate(lines, start=2):
        # A header like "Split " must not be missed, or held-out datasets would be built from.
        row = {key.strip().casefold(): value.strip() for key, value in line.items() if key is not None}
        if not any(row.values()):
            continue
        if not row.get("name"):
            raise InputError(f"Line {number} of {path} has no 'name'. Put each file's name in such a column.")
        if row["name"] in rows:
            raise InputError(f"{path} lists {row['name']!r} twice. Remove line {number}.")
        rows[row["name"]] = row
    if not rows:
        raise InputError(
            f"{path} lists no datasets. Fill it in, or delete it to use every table in the folder."
        )
    return rows
