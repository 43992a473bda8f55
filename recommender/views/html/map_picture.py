"""The self-organising map, with the table's columns on it."""

from collections import defaultdict
from dataclasses import dataclass

from metadb.advice.proposals import Advice, Proposal

_COLOURS = ("#4c78d0", "#e8923a", "#3aa981", "#d65f8a", "#8b6fd0", "#c9b22e", "#35a7c4", "#a8795a", "#7fae3e")


@dataclass(frozen=True)
class Cluster:
    """`cells` is an SVG path in which a cell is one unit wide."""

    name: str
    colour: str
    cells: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Atlas:
    """`occupied` has the table's columns by their cell."""

    width: int
    height: int
    clusters: tuple[Cluster, ...]
    occupied: dict[tuple[int, int], tuple[str, ...]]


def draw_atlas(advice: Advice[Proposal] | None) -> Atlas | None:
    if advice is None or not advice.clusters or not advice.placements:
        return None
    grid = advice.clusters
    cells: dict[int, str] = defaultdict(str)
    for row, clusters in enumerate(grid):
        for place, cluster in enumerate(clusters):
            cells[cluster] += f"M{place} {row}h1v1h-1z"
    members, occupied = defaultdict(list), defaultdict(list)
    for each in advice.placements:
        members[each.cluster].append(each.column)
        occupied[each.cell].append(each.column)
    names = {each.cluster: each.cluster_name for each in advice.placements}
    return Atlas(
        len(grid[0]),
        len(grid),
        tuple(
            Cluster(
                names.get(number, ""), _COLOURS[number % len(_COLOURS)], cells[number], tuple(members[number])
            )
            for number in sorted(cells)
        ),
        {cell: tuple(columns) for cell, columns in occupied.items()},
    )
