from dataclasses import replace

import pytest

from ipt_engine.messages.errors import InputError
from metadb import builder
from metadb.rules.recipes import Recipe
from metadb.sources import read_folder
from metadb.store import read_experience, read_learned, summary
from metadb.store.provenance import Versions
from metadb.store.records import Effect, Probe
from scripts import build_shipped
from tests.metadb import stand_ins
from tests.metadb.stand_ins import PROCEDURES, UPGRADED, VERSIONS, contents, write_corpus

STACKED, READABLE = (
    Probe("recipe", name, None, None, {"accuracy": Effect(0.1, 0.0)}) for name in ("leaves", "ranks")
)


def test_only_stacked_recipes_are_carried_over_and_new_runs_are_made_beside_them(tmp_path, monkeypatch):
    def study(*given, recipes=(STACKED, READABLE), measure=stand_ins.study):
        run = measure(*given)
        return replace(run, probes=(*recipes, *run.probes[:2]))

    procedures = replace(PROCEDURES, study=study)
    monkeypatch.setattr(builder.Procedures, "standard", lambda: procedures)
    monkeypatch.setattr(Versions, "current", lambda: VERSIONS)
    monkeypatch.setattr(build_shipped, "PORTFOLIO", {"logistic": (Recipe("leaves"),)})
    monkeypatch.setattr(build_shipped, "SHIPPED", old := tmp_path / "old.sqlite")
    corpus, raw = write_corpus(tmp_path / "corpus", a=100, b=100), write_corpus(tmp_path / "raw", c=100)
    settings = builder.BuildSettings(("logistic", "tree"), copies=1, fresh=True)
    with builder.open_workers(1) as workers:
        builder.build(old, read_folder(corpus, ["a"]), settings, workers)

        build_shipped.carry_over(old, first := tmp_path / "first.sqlite")
        tables = read_experience(first)
        assert [(t.name, t.is_copy) for t in tables] == [("a~recipes", False), ("a~recipes-copy-1", True)]
        for table, before in zip(tables, read_experience(old), strict=True):
            assert table.runs == (replace(before.runs[0], evaluations=0, best={}, probes=(STACKED,)),)
        with pytest.raises(InputError, match="Nothing has been learned"):
            read_learned(first)

        new = tmp_path / "new.sqlite"
        with pytest.raises(SystemExit, match="0"):
            build_shipped.main([str(corpus), str(raw), f"--db={new}", "--every=2", "--jobs=1"])
        learned = ["a", "a~fault-1", "a~recipes", "a~recipes-copy-1", "c", "c~fault-1"]
        assert (list(read_learned(new)["names"]), summary(new).runs) == (learned, 2 * (6 + 3) + 2)
        build_shipped.carry_over(new, second := tmp_path / "second.sqlite")
        assert contents(second) == contents(first)

        # Outdated meta-features of a carried table are renewed from the very rows that it had.
        builder.build(
            second, read_folder(corpus), replace(settings, relearn=True), workers, procedures=UPGRADED
        )
    renewed = read_experience(second, UPGRADED.versions)
    assert [list(-t.features.dataset) for t in renewed] == [list(t.features.dataset) for t in tables]
