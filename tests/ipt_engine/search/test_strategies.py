"""One contract for every strategy and every optimiser, on a landscape that costs nothing to measure."""

from random import Random

import numpy as np
import pytest

from ipt_engine.methods.step import Step
from ipt_engine.problems import noise_columns
from ipt_engine.question import pose
from ipt_engine.search.optimisers import OPTIMISERS, Tried
from ipt_engine.search.penalty import length_penalty
from ipt_engine.search.space import Space
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from ipt_engine.tables.facts import gather_facts
from tests.ipt_engine.awkward import everywhere, table_named

TABLE = table_named("mixed")
FACTS = gather_facts(TABLE.typed(), TABLE.target, TABLE.schema)
every_strategy = pytest.mark.parametrize("name", STRATEGIES)


def strategy(name, optimiser="one-change", seed=0, **constraints):
    space = Space(pose(TABLE, **constraints), FACTS)
    return STRATEGIES[name](space, OPTIMISERS[optimiser], Random(seed))


def fitness(sequence):
    """A logarithm of the price and a projection each earn 1, and every step costs a little."""
    used = [(column, step.method) for column, step in sequence]
    return (("price", "log") in used) + ((None, "pca") in used) - 0.01 * len(used)


def asked(strategy, count):
    found = []
    while len(found) < count and (sequence := strategy.ask()) is not None:
        strategy.tell(sequence, fitness(sequence))
        found.append(sequence)
    return found


@every_strategy
@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_candidates_are_distinct_runnable_and_allowed(name, optimiser):
    pin = {"size": (Step.of("mean"), Step.of("clip")), "shop": ()}
    found = asked(strategy(name, optimiser, readable=True, exclude=["splines"], pin=pin), 100)
    assert len({sequence.without_disabled() for sequence in found}) == 100
    for sequence in found:
        assert sequence.plan().branches
        assert sequence.readable
        assert {column: sequence.steps(column) for column in pin} == pin
        assert {step.method for _, step in sequence}.isdisjoint({"splines", "iterative"})


@every_strategy
def test_the_seed_decides_the_candidates(name):
    assert asked(strategy(name), 80) == asked(strategy(name), 80)
    assert (asked(strategy(name), 80) == asked(strategy(name, seed=1), 80)) == (name == "exhaustive")


@every_strategy
def test_seeds_come_first_and_once_and_again_on_new_splits(name):
    seeds, searching = [everywhere(TABLE.schema, method) for method in ("root", "scale")], strategy(name)
    searching.enqueue([seeds[0], *seeds])
    assert asked(searching, 20)[:2] == seeds
    searching.renew(seeds[::-1])
    assert asked(searching, 2) == seeds[::-1]


@every_strategy
def test_a_strategy_finds_two_steps_that_add_up(name):
    searching = strategy(name, methods=["log", "pca", "scale", "quantile"])
    asked(searching, 150)
    assert fitness(searching.best) > 1.9


@every_strategy
@pytest.mark.parametrize(("methods", "size"), [([], 0), (["tomek_links"], 1)])
def test_a_used_up_space_ends_the_search(name, methods, size):
    assert sum(not sequence.is_default for sequence in asked(strategy(name, methods=methods), 50)) == size


@every_strategy
def test_failures_do_not_stop_a_strategy(name):
    searching = strategy(name)
    for _ in range(80):
        searching.tell(searching.ask(), -np.inf)
    assert len(searching.fitness) == 80


@pytest.mark.parametrize("name", OPTIMISERS)
def test_an_optimiser_climbs_and_stays_in_the_unit_square(name):
    def tried(point):
        return Tried(point, -float(np.hypot(point[0] - 0.8, point[1] - 0.05)))

    arrived = 0
    for seed in range(20):
        trials, random = [tried((0.1, 0.9))], Random(seed)
        for _ in range(100):
            trials.append(tried(OPTIMISERS[name](trials, random)))
        assert all(0 <= value <= 1 for trial in trials for value in trial.point)
        arrived += max(trial.fitness for trial in trials) > -0.15
    assert arrived >= 17


def test_genetic_selection_finds_a_few_useful_columns_among_many_despite_noisy_scores():
    table = make_table(*noise_columns(rows=60))
    facts = gather_facts(table.typed(), table.target, table.schema)
    space = Space(pose(table, methods=["drop"]), facts)
    searching, random = STRATEGIES["genetic"](space, OPTIMISERS["one-change"], Random(0)), Random(1)

    def kept(sequence, kind):
        return sum(name.startswith(kind) and not sequence.steps(name) for name in table.schema.kinds)

    for _ in range(150):
        sequence = searching.ask()
        score = kept(sequence, "useful") ** 0.5 - 0.01 * kept(sequence, "noise") + random.gauss(0, 0.2)
        searching.tell(sequence, score)
    assert kept(searching.best, "useful") >= 8
    assert kept(searching.best, "noise") <= 20


def test_only_steps_beyond_the_threshold_are_penalised():
    def penalty(length):
        return length_penalty(Sequence(TABLE.schema).with_steps({"price": [Step.of("log")] * length}))

    assert penalty(4) == 0 < penalty(5) == pytest.approx(penalty(6) / 2)
