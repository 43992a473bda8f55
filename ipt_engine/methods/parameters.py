"""Parameter spaces. Each maps to and from the unit interval, which is all that an optimiser sees."""

import math
from dataclasses import dataclass

type Value = bool | int | float | str
# On the usual logarithmic ranges this about doubles or halves a value.
_STRIDE = 0.15


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`, explored on a logarithmic scale if `log`."""

    low: float
    high: float
    default: float
    log: bool = False

    def at(self, position: float) -> Value:
        position = min(max(position, 0.0), 1.0)
        if self.log:
            exact = self.low * (self.high / self.low) ** position
        else:
            exact = self.low + (self.high - self.low) * position
        # Two digits read well, and let neighbouring proposals share cached work.
        return self.checked(min(max(self._rounded(exact), self.low), self.high))

    def position(self, value: Value) -> float:
        if self.log:
            return math.log(float(value) / self.low) / math.log(self.high / self.low)
        return (float(value) - self.low) / (self.high - self.low)

    def beside(self, value: Value) -> list[Value]:
        """A larger value and a smaller one, where there are such."""
        near = (self.at(self.position(value) + stride) for stride in (_STRIDE, -_STRIDE))
        return [each for each in near if each != value]

    def checked(self, value: Value) -> Value:
        if isinstance(value, bool | str) or not self.low <= value <= self.high:
            raise ValueError(value)
        return float(value)

    def _rounded(self, exact: float) -> float:
        return float(f"{exact:.2g}")

    def __str__(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`."""

    def checked(self, value: Value) -> Value:
        if super().checked(value) != int(value):
            raise ValueError(value)
        return int(value)

    def _rounded(self, exact: float) -> float:
        return round(super()._rounded(exact))

    def __str__(self) -> str:
        return f"a whole number from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Choice:
    """One of `options`. The first is the default."""

    options: tuple[Value, ...]

    @property
    def default(self) -> Value:
        return self.options[0]

    def at(self, position: float) -> Value:
        return self.options[min(max(int(position * len(self.options)), 0), len(self.options) - 1)]

    def position(self, value: Value) -> float:
        return (self.options.index(value) + 0.5) / len(self.options)

    def beside(self, value: Value) -> list[Value]:
        return [each for each in self.options if each != value]

    def checked(self, value: Value) -> Value:
        return self.options[self.options.index(value)]

    def __str__(self) -> str:
        return f"one of {', '.join(map(repr, self.options))}"


type Parameter = Real | Choice
