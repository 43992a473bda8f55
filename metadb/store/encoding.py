"""The compact forms in which numbers are stored. None of them is a pickle."""

import io
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipt_engine.methods.step import Step
from metadb.metafeatures.measures import MetaFeatures
from metadb.store.connection import EVIDENCE_COLUMNS, DamageError, decoding
from metadb.store.provenance import Versions
from metadb.store.records import SQUARED_ERROR, STORED_METRICS, Effect, Evidence, Learned

# A hundredth of a point: below the noise of any run, and most effects then fit in one or two bytes.
SCALE = 10_000
# Finer, because the rules divide a promise by its error.
_EVIDENCE_SCALE = 100_000
# These come in the target's units, which no fixed scale suits, so they are stored as they are.
_UNSCALED = (SQUARED_ERROR, "neg_mean_absolute_error")
EFFECT_COLUMNS = tuple(f"{metric}_{part}" for metric in STORED_METRICS for part in ("gain", "error"))

_FLOAT = np.dtype("<f4")
_CHECKSUM = "checksum"


def pack_scores(scores: Mapping[str, float]) -> dict[str, float | None]:
    return {metric: _packed(metric, scores.get(metric, math.nan)) for metric in STORED_METRICS}


def unpack_scores(values: Sequence[float | None]) -> dict[str, float]:
    pairs = zip(STORED_METRICS, values, strict=True)
    return {metric: _unpacked(metric, value) for metric, value in pairs if value is not None}


def pack_effects(effects: Mapping[str, Effect]) -> dict[str, float | None]:
    """By the names of `EFFECT_COLUMNS`. A metric whose gain is not a number counts as not measured."""
    present = {metric: effects.get(metric, Effect(math.nan, math.nan)) for metric in STORED_METRICS}
    values = (_packed(metric, value) for metric, each in present.items() for value in (each.gain, each.error))
    return dict(zip(EFFECT_COLUMNS, values, strict=True))


def unpack_effects(values: Sequence[float | None]) -> dict[str, Effect]:
    return {
        metric: Effect(_unpacked(metric, gain), math.nan if error is None else _unpacked(metric, error))
        for metric, gain, error in zip(STORED_METRICS, values[::2], values[1::2], strict=True)
        if gain is not None
    }


def pack_evidence(evidence: Evidence | None) -> dict[str, int | None]:
    """By the names of `EVIDENCE_COLUMNS`."""
    if evidence is None:
        return {}
    shares = (_whole(share, _EVIDENCE_SCALE) for share in (evidence.promise, evidence.error))
    counts = map(int, (evidence.changed, evidence.made, evidence.rivals))
    return dict(zip(EVIDENCE_COLUMNS, (*shares, *counts), strict=True))


def unpack_evidence(values: Sequence[Any]) -> Evidence | None:
    shares, counts = values[:2], values[2:]
    if None in counts:
        return None
    promise, error = (math.nan if share is None else share / _EVIDENCE_SCALE for share in shares)
    return Evidence(promise, error, *counts)


def _packed(metric: str, value: float) -> float | None:
    return float(value) if metric in _UNSCALED and math.isfinite(value) else _whole(value, SCALE)


def _whole(value: float, scale: int) -> int | None:
    # R² has no floor, and SQLite's integers do.
    return round(min(max(float(value), -1e13), 1e13) * scale) if math.isfinite(value) else None


def _unpacked(metric: str, value: float) -> float:
    return value if metric in _UNSCALED else value / SCALE


def pack_parameters(step: Step) -> str:
    # A search may draw its values as NumPy scalars.
    return json.dumps(dict(step.parameters), separators=(",", ":"), default=np.generic.item)


def pack_features(features: MetaFeatures) -> bytes:
    """A line of JSON, then 32-bit floats, compressed."""
    head = json.dumps([features.columns, len(features.dataset), features.attributes.shape[1]])
    limit = np.finfo(_FLOAT).max
    values = np.concatenate([features.dataset, features.attributes.T.ravel()]).clip(-limit, limit)
    # Like bytes compress better side by side: one measure after another, all exponents together.
    planes = values.astype(_FLOAT).view(np.uint8).reshape(-1, _FLOAT.itemsize).T
    return zlib.compress(head.encode() + b"\n" + planes.tobytes(), level=9)


@decoding("a table's meta-features")
def unpack_features(blob: bytes, versions: Versions) -> MetaFeatures:
    head, _, body = zlib.decompress(blob).partition(b"\n")
    columns, length, width = json.loads(head)
    if (length, width) != (len(versions.dataset_features), len(versions.attribute_features)):
        raise ValueError("other measures than the layout's")
    if not isinstance(columns, list) or not all(isinstance(name, str) for name in columns):
        raise ValueError("no names of columns")
    planes = np.frombuffer(body, np.uint8).reshape(_FLOAT.itemsize, -1)
    values = planes.T.copy().view(_FLOAT).ravel().astype(np.float64)
    attributes = values[length:].reshape(width, len(columns)).T.copy()
    return MetaFeatures(values[:length], tuple(columns), attributes)


def pack_learned(learned: Learned) -> dict[str, bytes]:
    """With one more array that vouches for the others. The rules index one array by another, unchecked."""
    return with_checksum({name: pack_array(array) for name, array in learned.items()})


def with_checksum(blobs: Mapping[str, bytes]) -> dict[str, bytes]:
    return {**blobs, _CHECKSUM: pack_array(np.array(_checksum(blobs)))}


def verified(stored: Mapping[str, bytes]) -> dict[str, bytes]:
    """The blobs of the learned arrays. Version 0.1.0 stored no checksum."""
    blobs = dict(stored)
    if _CHECKSUM in blobs and unpack_array(blobs.pop(_CHECKSUM)).tolist() != _checksum(blobs):
        raise DamageError("the learned arrays have been altered")
    return blobs


def _checksum(blobs: Mapping[str, bytes]) -> int:
    return sum(zlib.crc32(blob, zlib.crc32(str(name).encode())) for name, blob in blobs.items())


def pack_array(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return zlib.compress(buffer.getbuffer())


@decoding("a learned array")
def unpack_array(blob: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.lib.format.read_array(io.BytesIO(zlib.decompress(blob)), allow_pickle=False)
    return array
