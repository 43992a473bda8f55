"""Pictures of the learned trees and of the map. They need the `plots` extra."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np

from ipt_engine.messages.errors import InputError
from metadb.metafeatures.attributes import PLAIN_FEATURES
from metadb.rules import explanations
from metadb.rules.attribute_map import SIDE, AttributeMap
from metadb.rules.neighbourhoods import Neighbourhoods
from metadb.rules.step_rules import StepRule
from metadb.rules.trees import Condition
from recommender.views.printable import printable
from recommender.views.rulebook import rule_case
from recommender.views.rulebook_text import verdict

# A crowded cell names this many of the user's columns.
_NAMES_PER_CELL = 2
_MOST_METHODS = 15


def _figure(panels: int, across: int, size: tuple[float, float]) -> tuple[Any, list[Any]]:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("Pictures need matplotlib. Run `pip install matplotlib`.") from None
    down = max(-(-panels // across), 1)
    width, height = size[0] * across, size[1] * down
    # Fixed margins, in inches: a layout engine takes longer than all the drawing.
    margins = {"left": 0.2 / width, "right": 1 - 0.4 / width, "bottom": 0.2 / height, "top": 1 - 0.7 / height}
    figure = Figure(figsize=(width, height))
    axes = list(figure.subplots(down, across, squeeze=False, gridspec_kw=margins).ravel())
    for each in axes:
        each.set_axis_off()
    return figure, axes


def tree_picture(rule: StepRule, family: str) -> Any:
    tree = rule.tree
    leaves = [leaf for leaf, _ in tree.paths()]
    figure, (axes,) = _figure(1, 1, (14, 1.2 + 0.7 * len(leaves)))

    def draw(node: int, depth: int) -> float:
        if node in leaves:
            case = rule_case(rule, node, "")
            text, gain = fill(verdict(case), 45), case["gain"]
            box = {
                "boxstyle": "round",
                "facecolor": "#cdebd3" if gain > 0 else "#f6d5d2",
                "edgecolor": "none",
            }
            axes.text(depth, leaves.index(node), text, va="center", fontsize=8, bbox=box)
            return leaves.index(node)
        heights = [draw(int(child), depth + 1) for child in tree.children[:, node]]
        for above, height in zip((False, True), heights, strict=True):
            axes.plot([depth, depth, depth + 1], [np.mean(heights), height, height], color="0.6")
            condition = Condition(int(tree.feature[node]), above, float(tree.threshold[node]))
            axes.text(depth + 0.02, height - 0.06, explanations.conditions([condition]), fontsize=7)
        return float(np.mean(heights))

    draw(0, 0)
    axes.set(xlim=(-0.1, max(len(path) for _, path in tree.paths()) + 1), ylim=(len(leaves) - 0.5, -0.6))
    axes.set_title(f"{rule.name}, for {family}")
    return figure


def _borders(axes: Any, som: AttributeMap) -> None:
    clusters = som.clusters.reshape(SIDE, SIDE)
    rows, columns = np.nonzero(np.diff(clusters, axis=1))
    axes.vlines(columns + 0.5, rows - 0.5, rows + 0.5, color="black", linewidth=0.8)
    rows, columns = np.nonzero(np.diff(clusters, axis=0))
    axes.hlines(rows + 0.5, columns - 0.5, columns + 0.5, color="black", linewidth=0.8)


def _planes(som: AttributeMap, titles: Sequence[str], planes: Any, title: str, **style: Any) -> Any:
    figure, panels = _figure(len(titles), 5, (3.2, 2.8))
    for axes, name, plane in zip(panels, titles, planes, strict=False):
        figure.colorbar(axes.imshow(plane.reshape(SIDE, SIDE), **style), ax=axes, shrink=0.8)
        axes.set_title(name, fontsize=9)
        _borders(axes, som)
    figure.suptitle(title, y=1 - 0.15 / figure.get_figheight())
    return figure


def u_matrix_picture(som: AttributeMap, placed: dict[int, list[str]]) -> Any:
    """`placed` lists a table's columns by their cell."""
    figure, (axes,) = _figure(1, 1, (10, 9))
    image = axes.imshow(som.u_matrix(), cmap="Blues", alpha=0.7)
    figure.colorbar(image, ax=axes, shrink=0.7, label="distance to the neighbouring cells")
    _borders(axes, som)
    for cluster in np.unique(som.clusters):
        cells = np.array(np.divmod(np.flatnonzero(som.clusters == cluster), SIDE)).T
        row, column = cells[np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
        axes.text(column, row, fill(som.names[cluster], 20), color="0.2", ha="center", va="center")
    for cell, names in placed.items():
        more = [f"+{len(names) - _NAMES_PER_CELL}"] if len(names) > _NAMES_PER_CELL else []
        label = "\n".join([*(printable(name)[:12] for name in names[:_NAMES_PER_CELL]), *more])
        axes.text(
            cell % SIDE,
            cell // SIDE,
            label,
            fontsize=7,
            color="#a01010",
            ha="center",
            va="center",
            parse_math=False,
        )
    axes.set_title("The map of attributes, cut into clusters")
    return figure


def feature_picture(som: AttributeMap) -> Any:
    return _planes(som, PLAIN_FEATURES, som.planes().T, "Each meta-feature across the map")


def method_picture(som: AttributeMap, neighbourhoods: Neighbourhoods, family: str) -> Any:
    gains = neighbourhoods.by_method
    best = sorted(gains, key=lambda method: -gains[method].max())[:_MOST_METHODS]
    planes = 100 * np.array([gains[method] for method in best])
    reach = np.abs(planes).max(initial=1e-6)
    title = f"Where each method wins for {family}: % of the error removed"
    return _planes(som, best, planes, title, cmap="RdBu", vmin=-reach, vmax=reach)
