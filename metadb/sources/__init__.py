"""Where a build's datasets come from. `metadb.sources.openml` needs an extra and is imported on demand."""

from metadb.sources.corpus import Corpus, Source, file_digest
from metadb.sources.folder import read_folder, read_folders

__all__ = ["Corpus", "Source", "file_digest", "read_folder", "read_folders"]
