"""Write docs/datasets.md, the credits of the shipped database, from the database itself."""

from pathlib import Path

from metadb.store import SHIPPED, credits

PAGE = Path(__file__).parents[1] / "docs" / "datasets.md"
INTRODUCTION = """# Datasets

The shipped meta-database holds statistics about these public datasets, and none of their rows. Credit goes to their
creators. Origins and licences are as the corpus's manifest gives them, and many origins are unverified. An empty licence
means that none was stated. `python scripts/document_datasets.py` writes this page.

| dataset | origin | licence |
| --- | --- | --- |
"""  # noqa: E501


def page() -> str:
    rows = [(each.dataset, each.origin, each.licence) for each in credits(SHIPPED)]
    return INTRODUCTION + "".join(
        f"| {' | '.join(cell.replace('|', '/') for cell in row)} |\n" for row in rows
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
