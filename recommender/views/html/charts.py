"""The geometry of a small chart: bars along an axis, or a list of bars with their labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

WIDTH = 280
_TOP, _BOTTOM, _LEFT, _APART = 6, 66, 40, 46
_ROW, _LIST_LEFT, _LIST_RIGHT, _LONGEST_LABEL = 14, 108, 238, 17


class Span(NamedTuple):
    style: str
    low: float
    high: float


class Bar(NamedTuple):
    """`figure` is its value in words, and `point` is marked on it. One that is `apart` follows the axis."""

    label: str
    figure: str
    spans: list[Span]
    point: float | None = None
    apart: bool = False


class Axis(NamedTuple):
    """`overall` is the value for all the rows, which is drawn as a line."""

    low: float
    high: float
    write: Callable[[float], str]
    overall: float | None = None

    def place(self, value: float, start: float, end: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(start + min(max(share, 0), 1) * (end - start), 1)


class Label(NamedTuple):
    x: float
    y: float
    anchor: str
    text: str


@dataclass(frozen=True)
class Chart:
    """`paths` are SVG paths by their style. `description` says the same in words. `legend` names colours."""

    caption: str
    description: str
    height: int
    paths: dict[str, str]
    labels: list[Label]
    legend: tuple[str, ...] = ()


def along_an_axis(caption: str, bars: list[Bar], axis: Axis) -> Chart:
    ordered, apart = [bar for bar in bars if not bar.apart], [bar for bar in bars if bar.apart]
    right = WIDTH - _APART * len(apart)
    step = (right - _LEFT) / max(len(ordered), 1)
    centres = [_LEFT + step * (place + 0.5) for place in range(len(ordered))]
    centres += [right + _APART * (place + 0.5) for place in range(len(apart))]
    width, paths, line = min(0.8 * step, 26), {"floor": f"M{_LEFT} {_BOTTOM}H{WIDTH}"}, []
    for x, bar in zip(centres, [*ordered, *apart], strict=True):
        for style, low, high in bar.spans:
            bottom, top = (axis.place(end, _BOTTOM, _TOP) for end in (low, high))
            _add(paths, style, f"M{x - width / 2:.1f} {bottom}V{top}h{width:.1f}V{bottom}z")
        if bar.point is not None:
            point = f"{x:.1f} {axis.place(bar.point, _BOTTOM, _TOP)}"
            _add(paths, "points", f"M{point}h.01")
            if not bar.apart:
                line.append(point)
    if line:
        paths["line"] = f"M{' '.join(line)}"
    if axis.overall is not None:
        paths["overall"] = f"M{_LEFT} {axis.place(axis.overall, _BOTTOM, _TOP)}H{WIDTH}"
    labels = [
        Label(_LEFT - 4, _BOTTOM + 2, "end", axis.write(axis.low)),
        Label(_LEFT - 4, _TOP + 4, "end", axis.write(axis.high)),
    ]
    # As many labels as fit, at even steps from the first to the last.
    needed = 6.5 * max((len(bar.label) for bar in ordered), default=0) + 8
    fitting = int((len(ordered) - 1) / np.ceil(needed / step)) + 1 if ordered else 0
    for place in [*np.linspace(0, len(ordered) - 1, fitting).round(), *range(len(ordered), len(bars))]:
        x, text = centres[int(place)], [*ordered, *apart][int(place)].label
        end = right - 4 * bool(apart) if place < len(ordered) else WIDTH
        labels.append(Label(round(min(x, end - 3 * len(text)), 1), _BOTTOM + 13, "middle", text))
    return Chart(caption, _described(bars), _BOTTOM + 17, paths, labels)


def as_a_list(caption: str, bars: list[Bar], axis: Axis) -> Chart:
    paths: dict[str, str] = {}
    labels = []
    for place, bar in enumerate(bars):
        y = _ROW * place + _ROW // 2
        for style, low, high in bar.spans:
            left, right = (axis.place(end, _LIST_LEFT, _LIST_RIGHT) for end in (low, high))
            _add(paths, style, f"M{left} {y - 5}H{right}v10H{left}z")
        if bar.point is not None:
            _add(paths, "points", f"M{axis.place(bar.point, _LIST_LEFT, _LIST_RIGHT)} {y}h.01")
        text = bar.label if len(bar.label) <= _LONGEST_LABEL else f"{bar.label[: _LONGEST_LABEL - 1]}…"
        labels += [Label(_LIST_LEFT - 6, y + 4, "end", text), Label(WIDTH, y + 4, "end", bar.figure)]
    if axis.overall is not None:
        paths["overall"] = f"M{axis.place(axis.overall, _LIST_LEFT, _LIST_RIGHT)} 0V{_ROW * len(bars)}"
    return Chart(caption, _described(bars), _ROW * len(bars) + 2, paths, labels)


def _add(paths: dict[str, str], style: str, shape: str) -> None:
    paths[style] = paths.get(style, "") + shape


def _described(bars: list[Bar]) -> str:
    return "; ".join(f"{bar.label}: {bar.figure}" for bar in bars)
