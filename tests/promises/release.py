"""Where the manual and the files of version 0.1.0 are kept."""

import gzip
from pathlib import Path

MANUAL = Path(__file__).parent / "released"
STORED = Path(__file__).parent / "stored"


def unpacked(name):
    return gzip.decompress((STORED / f"{name}.gz").read_bytes())
