"""Čepek's parameter optimisers.

Each is a function from the trials made so far with one structure, oldest first, to the next point to
try. A point has one coordinate in the unit interval for each parameter of the sequence.
"""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

type Point = tuple[float, ...]


class Tried(NamedTuple):
    point: Point
    fitness: float


type Optimiser = Callable[[list[Tried], Random], Point]

# Half a point of accuracy: at first a loss of that size is accepted one time in three.
START_TEMPERATURE = 0.005
COOLING = 0.97


def accepts(change: float, step: int, random: Random) -> bool:
    """The Metropolis rule, as the temperature falls with `step`."""
    temperature = max(START_TEMPERATURE * COOLING**step, 1e-9)
    return change >= 0 or random.random() < math.exp(change / temperature)


def _best(trials: list[Tried]) -> Tried:
    return max(trials, key=lambda trial: trial.fitness)


def _moved(point: Point, axis: int, by: float) -> Point:
    return (*point[:axis], min(max(point[axis] + by, 0.0), 1.0), *point[axis + 1 :])


def one_change(trials: list[Tried], random: Random) -> Point:
    """Move one parameter of the best point at random."""
    point = _best(trials).point
    return _moved(point, random.randrange(len(point)), random.choice((-1, 1)) * random.uniform(0.08, 0.4))


def random_point(trials: list[Tried], random: Random) -> Point:
    """Draw every parameter anew."""
    return tuple(random.random() for _ in trials[0].point)


def steepest_descent(trials: list[Tried], random: Random) -> Point:
    """Try both ways along each axis from the best point, halving the stride when none is better."""
    best = _best(trials)
    sweep, turn = divmod(len(trials) - 1 - trials.index(best), 2 * len(best.point))
    return _moved(best.point, turn // 2, (0.3 if turn % 2 else -0.3) / 2**sweep)


def annealing(trials: list[Tried], random: Random) -> Point:
    """Step from the point that a Metropolis walk through the trials has reached."""
    walk, current = Random(0), trials[0]
    for step, trial in enumerate(trials):
        if accepts(trial.fitness - current.fitness, step, walk):
            current = trial
    spread = 0.25 * COOLING ** len(trials) + 0.03
    return tuple(min(max(random.gauss(value, spread), 0.0), 1.0) for value in current.point)


def differential_evolution(trials: list[Tried], random: Random) -> Point:
    """DE/rand/1/bin over the best eight trials."""
    # From fewer random points, the population often shrinks to one before it nears the optimum.
    if len(trials) < 8:
        return random_point(trials, random)
    population = sorted(trials, key=lambda trial: -trial.fitness)[:8]
    target, base, first, second = (trial.point for trial in random.sample(population, 4))
    forced = random.randrange(len(target))
    return tuple(
        min(max(base[axis] + 0.7 * (first[axis] - second[axis]), 0.0), 1.0)
        if axis == forced or random.random() < 0.8
        else target[axis]
        for axis in range(len(target))
    )


OPTIMISERS: dict[str, Optimiser] = {
    "one-change": one_change,
    "random": random_point,
    "steepest-descent": steepest_descent,
    "annealing": annealing,
    "differential-evolution": differential_evolution,
}
