"""Čepek's search strategies behind one ask/tell interface. A warm start is seeds put into the queue."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from functools import reduce
from itertools import combinations, product
from random import Random

from ipt_engine.methods.step import Step
from ipt_engine.search.optimisers import Optimiser, Tried, accepts
from ipt_engine.search.rounds import fittest_first
from ipt_engine.search.space import Space, moved
from ipt_engine.search.subsets import next_subset, selects_among_many
from ipt_engine.sequences.genes import Gene, added, replaced
from ipt_engine.sequences.sequence import Sequence

# After this many proposals in a row that were all tried before, the space counts as used up.
_MAX_REPEATS = 300


class Strategy:
    """Subclasses write `_propose`. `ask` never gives the same candidate twice on the same splits."""

    def __init__(self, space: Space, optimiser: Optimiser, random: Random) -> None:
        self.space = space
        self.random = random
        self._optimiser = optimiser
        self._queue: deque[Sequence] = deque()
        self._asked: set[Sequence] = set()
        self._trials: dict[Hashable, list[Tried]] = defaultdict(list)
        self.fitness: dict[Sequence, float] = {}

    def enqueue(self, seeds: Iterable[Sequence]) -> None:
        self._queue.extend(seeds)

    def ask(self) -> Sequence | None:
        for _ in range(_MAX_REPEATS + len(self._queue)):
            sequence = self._queue.popleft() if self._queue else self._propose()
            if sequence is None:
                return None
            if (running := sequence.without_disabled()) not in self._asked and self.space.admits(sequence):
                self._asked.add(running)
                return sequence
        return None

    def tell(self, sequence: Sequence, fitness: float) -> None:
        self.fitness[sequence] = fitness
        self._asked.add(sequence.without_disabled())
        structure, axes = self._axes(sequence)
        if axes:
            point = tuple(
                g.step.declaration.parameters[n].position(dict(g.step.parameters)[n]) for g, n in axes
            )
            self._trials[structure].append(Tried(point, fitness))

    def renew(self, seeds: Iterable[Sequence]) -> None:
        """The splits have changed: forget the scores, and go on from `seeds`."""
        self.fitness.clear()
        self._trials.clear()
        self._asked.clear()
        self._queue.extendleft(reversed(list(seeds)))

    @property
    def best(self) -> Sequence:
        return next(iter(fittest_first(self.fitness)), self.space.start)

    def _propose(self) -> Sequence | None:
        raise NotImplementedError

    def _axes(self, sequence: Sequence) -> tuple[Hashable, list[tuple[Gene, str]]]:
        """What stays fixed while parameters are tuned, and those parameters."""
        live = [gene for gene in self.space.free_genes(sequence) if self.space.tunes(gene)]
        structure = tuple((gene.step.method, gene.columns) for gene in live)
        return structure, [(g, name) for g in live for name in self.space.parameters(g.step.declaration)]

    def tuned(self, sequence: Sequence) -> Sequence:
        """The optimiser's next parameters for this sequence's structure."""
        structure, axes = self._axes(sequence)
        if not (trials := self._trials.get(structure)):
            return self.space.mutated(sequence, self.random)
        steps = {gene: gene.step for gene, _ in axes}
        for (gene, name), position in zip(axes, self._optimiser(trials, self.random), strict=True):
            steps[gene] = steps[gene].having(**{name: gene.step.declaration.parameters[name].at(position)})
        for gene, step in steps.items():
            sequence = replaced(sequence, gene, step) if step != gene.step else sequence
        return sequence

    def neighbour(self, sequence: Sequence) -> Sequence:
        return (
            self.tuned(sequence) if self.random.random() < 0.4 else self.space.mutated(sequence, self.random)
        )


class Genetic(Strategy):
    """A steady-state genetic search: tournaments among the best so far, and a few fresh individuals.

    The fresh ones are first the evidence's leads and the openings, and then random.
    """

    POPULATION = 12
    ELITES = 3
    TOURNAMENT = 4
    # Where the evidence has leads, this share of the proposals is a lead or a variation of the leader.
    PLANNED = 0.9

    def __init__(self, space: Space, optimiser: Optimiser, random: Random) -> None:
        super().__init__(space, optimiser, random)
        # One multiplier on every column is the global `scale`.
        openings = (gene for gene in space.openings() if gene.step.method != "weight")
        self._openings, self._leads = deque(openings), deque(space.leads)
        self._varied: set[tuple[Gene, Step | None]] = set()

    def _propose(self) -> Sequence:
        if selects_among_many(self.space) and self.random.random() < 0.85:
            return next_subset(self.space, self.fitness, self.random)
        chance = self.random.random()
        follows_plan = self.random.random() < (self.PLANNED if self.space.leads else 0.3)
        if follows_plan and (planned := self._planned()):
            return planned
        if self._openings and (len(self.fitness) < self.POPULATION or chance < 0.3):
            on_top = len(self.fitness) >= self.POPULATION
            return self.space.joined(self.best if on_top else self.space.start, self._openings.popleft())
        if chance > 0.95 or not self.fitness:
            return self.space.random_sequence(self.random)
        population = fittest_first(self.fitness)[: self.POPULATION]
        if chance > 0.75:
            return self.space.crossed(self._parent(population), self.random.choice(population), self.random)
        return self.neighbour(self._parent(population))

    def _planned(self) -> Sequence | None:
        """The leader after the next lead, or with the next variation of one of its steps."""
        best = self.best
        if not self._leads or self.random.random() < 0.3:
            for variation in self.space.variations(best):
                if variation not in self._varied:
                    self._varied.add(variation)
                    return replaced(best, *variation)
        return moved(best, self._leads.popleft()) if self._leads else None

    def _parent(self, population: list[Sequence]) -> Sequence:
        entrants = population[: self.ELITES] if self.random.random() < 0.5 else population
        return entrants[min(self.random.randrange(len(entrants)) for _ in range(self.TOURNAMENT))]


class Annealing(Strategy):
    """A random walk that accepts ever fewer losses."""

    _current: Sequence | None = None

    def tell(self, sequence: Sequence, fitness: float) -> None:
        super().tell(sequence, fitness)
        reached = self.fitness.get(self._current) if self._current else None
        if reached is None or accepts(fitness - reached, len(self.fitness), self.random):
            self._current = sequence

    def _propose(self) -> Sequence:
        return self.neighbour(self._current or self.space.start)


class SteepestDescent(Strategy):
    """Tries a neighbourhood of the best sequence in full, then moves to the best neighbour."""

    def _propose(self) -> Sequence:
        centre = self.best
        self.enqueue(added(centre, gene) for gene in self.space.openings())
        self.enqueue(replaced(centre, gene, None) for gene in self.space.free_genes(centre))
        self.enqueue(self.neighbour(centre) for _ in range(20))
        return centre


class RandomSearch(Strategy):
    """Independent random sequences, with a share of the effort on the best one's parameters."""

    def _propose(self) -> Sequence:
        if self.random.random() < 0.2 and self._axes(self.best)[1]:
            return self.tuned(self.best)
        return self.space.random_sequence(self.random)


class Exhaustive(Strategy):
    """Every single gene, then each on a grid of three values a parameter, then every pair, and so on."""

    def __init__(self, space: Space, optimiser: Optimiser, random: Random) -> None:
        super().__init__(space, optimiser, random)
        self._all = self._enumerate()

    def _enumerate(self) -> Iterator[Sequence]:
        single = self.space.single_genes()
        yield from (added(self.space.start, gene) for gene in single)
        for gene in self.space.openings():
            spaces = self.space.parameters(gene.step.declaration)
            for grid in product((0.15, 0.5, 0.85), repeat=len(spaces)):
                step = gene.step.having(
                    **{name: spaces[name].at(at) for name, at in zip(spaces, grid, strict=True)}
                )
                yield added(self.space.start, Gene(step, gene.columns))
        for size in range(2, len(single) + 1):
            yield from (reduce(added, chosen, self.space.start) for chosen in combinations(single, size))

    def _propose(self) -> Sequence | None:
        return next(self._all, None)


STRATEGIES: dict[str, type[Strategy]] = {
    "genetic": Genetic,
    "annealing": Annealing,
    "steepest-descent": SteepestDescent,
    "random": RandomSearch,
    "exhaustive": Exhaustive,
}
