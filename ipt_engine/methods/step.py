"""A step: a method with its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ipt_engine.methods.parameters import Value
from ipt_engine.methods.registry import Method, get_method
from ipt_engine.numerics.arrays import Estimator


@dataclass(frozen=True)
class Step:
    """A method with its parameters. A disabled step stays in its subsequence but is not applied."""

    method: str
    parameters: tuple[tuple[str, Value], ...] = ()
    enabled: bool = True

    @classmethod
    def of(cls, method: str, /, **parameters: Value) -> Step:
        """A checked step, with defaults for the parameters left out: `Step.of("splines", pieces=4)`."""
        return cls(method, tuple(get_method(method).complete(parameters).items()))

    @property
    def declaration(self) -> Method:
        return get_method(self.method)

    def build(self) -> Estimator:
        """The unfitted object that does this step's work."""
        return self.declaration.build(**dict(self.parameters))

    def split_weight(self) -> tuple[Step, Value]:
        """The step without its `weight`, and that weight. Added columns are weighted by a step of
        their own, so that trying another weight does not construct them again."""
        parameters = dict(self.parameters)
        weight = parameters.pop("weight", 1.0)
        return Step(self.method, tuple(parameters.items())), weight

    def having(self, **parameters: Value) -> Step:
        return replace(Step.of(self.method, **{**dict(self.parameters), **parameters}), enabled=self.enabled)

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, "parameters": dict(self.parameters), "enabled": self.enabled}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Step:
        step = cls.of(stored["method"], **stored.get("parameters", {}))
        return replace(step, enabled=bool(stored.get("enabled", True)))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.parameters)
        text = f"{self.method}({arguments})" if arguments else self.method
        return text if self.enabled else f"[{text}]"


Steps = tuple[Step, ...]
