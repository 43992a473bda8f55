"""Measure the product beside its peers, and print Markdown tables.

Scores are cached in .benchmark, so a run that is stopped goes on where it was. Delete that folder after
changing the product.
"""

import argparse
from importlib import import_module
from pathlib import Path

from scripts.benchmarks import accuracy, predicting, scale, speed
from scripts.benchmarks.protocol import Corpus


def _script(name: str, takes_corpus: bool = False):
    def section(corpus: Corpus, suite: str) -> None:
        print(f"\n### {name.capitalize()}\n", flush=True)
        import_module(f"scripts.benchmarks.{name}").main(*[corpus.folder][:takes_corpus])

    return section


SCORED = (accuracy.suggestions, accuracy.ablation, accuracy.searches, accuracy.published, accuracy.tpot)
SECTIONS = {each.__name__: each for each in (*SCORED, accuracy.warm, accuracy.shuffled)}
SECTIONS |= {
    each.__name__: each
    for each in (speed.judging, speed.budgets, speed.latency, predicting.predicting, scale.scale)
}
SECTIONS |= {name: _script(name) for name in ("reading", "building", "service")}
SECTIONS |= {name: _script(name, takes_corpus=True) for name in ("theses", "pairs")}
QUICK = ("suggestions", "searches", "shuffled", "budgets", "latency")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of Parquet files with manifest.csv")
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"default: all of {', '.join(SECTIONS)}"
    )
    parser.add_argument("--suite", choices=("test", "development"), default="test")
    parser.add_argument("--db", type=Path, help="for the development suite, a database without its families")
    parser.add_argument("--jobs", type=int, default=1, help="cases at once, each on its own core")
    parser.add_argument("--quick", action="store_true", help="a few small sets and one split")
    given = parser.parse_args()
    if wrong := set(given.sections) - SECTIONS.keys():
        parser.error(f"unknown section {min(wrong)!r}; choose from {', '.join(SECTIONS)}")
    if given.suite == "development" and not given.db:
        parser.error("the shipped database has seen the development sets, so that suite needs --db")
    corpus = Corpus(given.corpus.resolve(), given.db, given.jobs, given.quick)
    for name in given.sections or (QUICK if given.quick else SECTIONS):
        SECTIONS[name](corpus, given.suite)


if __name__ == "__main__":
    main()
