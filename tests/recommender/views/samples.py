"""A synthetic table and hand-made answers, so that the display is tested apart from what the rules say."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd

from ipt_engine.methods.step import Step
from ipt_engine.question import pose
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from metadb.advice.proposals import Advice, Placement
from recommender.results import Suggestion, Suggestions

HOSTILE = [
    "<script>window.owned=1</script>",
    '"><img src=x onerror="window.owned=1">',
    '"""; import os; os._exit(7) #',
    "'); DROP TABLE jobs; --",
    "{{ 7 * 7 }} </pre></title></style>",
]


class Parsed(HTMLParser):
    """`elements` has each start tag's attributes."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.elements, self.texts = set(), [], []
        self.feed(html)
        self.attributes = [each for element in self.elements for each in element.items()]
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.elements.append(dict(attributes))

    def handle_data(self, data):
        self.texts.append(data)


def customers(rows=400):
    """Leaving is likeliest at both ends of `age`, which a linear model cannot see unaided."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(rows)],
            "age": random.normal(45, 13, rows).clip(18, 85).round(),
            "income": random.lognormal(10.4, 0.8, rows).round(),
            "calls": random.poisson(2, rows),
            "plan": random.choice(["basic", "plus", "family", "student"], rows, p=[0.5, 0.25, 0.15, 0.1]),
            "noise": random.normal(size=rows).round(3),
        }
    )
    odds = 2.5 * ((frame.age - 45) / 13) ** 2 - 2 - (np.log(frame.income) - 10.4) + (frame.plan == "basic")
    frame["left"] = np.where(odds + random.logistic(size=rows) * 0.6 > 0, "yes", "no")
    frame.loc[::17, "income"] = np.nan
    return frame


def hostile():
    """Markup, Python and SQL as names of columns, of the target, of levels and of classes."""
    frame = customers(120).drop(columns="customer_id")
    frame["plan"] = frame.plan.map(dict(zip(["basic", "plus", "family", "student"], HOSTILE, strict=False)))
    frame["left"] = frame.left.map({"yes": HOSTILE[0], "no": HOSTILE[1]})
    return frame.set_axis([*HOSTILE, f"y {HOSTILE[1]}"], axis=1)


def wide(columns, rows=30):
    values = np.random.default_rng(0).integers(0, 9, (rows, columns))
    return pd.DataFrame(values).add_prefix("gene_").assign(label=["ill", "well"] * (rows // 2))


def suggestions(frame):
    """Four suggestions for the first five features, on a 12 by 12 map of 8 clusters."""
    table = make_table(frame.iloc[:, :-1], frame.iloc[:, -1])
    first, second, _, _, fifth = list(table.schema.kinds)[:5]
    bends = Reason(
        (first,), Step.of("splines"), "Its effect on the class bends, and splines helped 31 of 38 such."
    )
    skewed = Reason((second,), Step.of("log"), "It has a long upper tail (skewness 2.9).")
    useless = Reason((fifth,), Step.of("drop"), "It tells nothing about the class.")
    leaves = Reason(
        (), Step.of("tree_leaves"), "A small tree beats a linear model here, so columns interact."
    )

    def suggestion(name, gain, reasons, width, cost):
        steps = {column: [each.step] for each in reasons for column in each.columns or (None,)}
        sequence = Sequence(table.schema).with_steps(steps)
        return Suggestion(
            name,
            sequence,
            gain,
            (gain * 0.9 - 0.02 * (gain > 0), gain * 1.8),
            reasons,
            width,
            cost,
            "accuracy",
        )

    ranked = [
        suggestion("rules", 0.034, (bends, skewed, useless), 12, 1.4),
        suggestion("splines and tree leaves", 0.027, (bends, leaves), 250, 9.2),
        suggestion("logarithm", 0.006, (skewed,), 8, 1.0),
        suggestion("default", 0.0, (), 8, 1.0),
    ]
    centres = np.array([(1, 1), (1, 7), (3, 11), (5, 4), (7, 8), (8, 0), (11, 4), (11, 11)])
    clusters = tuple(
        tuple(int(((centres - (row, place)) ** 2).sum(axis=1).argmin()) for place in range(12))
        for row in range(12)
    )
    cells = [(5 * number % 12, (7 * number + 2) % 11) for number in range(len(table.schema.kinds))]
    placements = tuple(
        Placement(
            name,
            cell,
            clusters[cell[0]][cell[1]],
            ("heart: age", "credit: A2"),
            name == second,
            f"Cluster {clusters[cell[0]][cell[1]]}",
        )
        for name, cell in zip(table.schema.kinds, cells, strict=True)
    )
    return Suggestions(Advice(pose(table), ranked, placements, clusters, table.notices))
