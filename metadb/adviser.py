"""From a table to ranked proposals."""

from pathlib import Path

from ipt_engine.constraints import Constraints
from ipt_engine.sequence import Sequence
from ipt_engine.tables import Table
from metadb.advice import Advice, Proposal


def advise(
    table: Table, family: str, metric: str, constraints: Constraints, db: str | Path | None = None
) -> Advice:
    return Advice(
        (
            Proposal(
                "default",
                constraints.impose(Sequence(table.schema)),
                0.0,
                (0.0, 0.0),
                (),
                len(table.schema.kinds),
                1.0,
            ),
        )
    )
