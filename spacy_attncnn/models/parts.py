"""Make a PyTorch module available to configs, as a part of the relation network."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spacy import registry
from torch import nn

from ..errors import InputError
from ..nn.parts import Sizes


@dataclass(frozen=True)
class Part:
    """A registered module with its settings. It is built once the data has shown the sizes."""

    name: str
    settings: dict[str, Any]
    kind: type[nn.Module]
    takes_numpy: bool

    def __call__(self, sizes: Sizes) -> Any:
        return self.kind(sizes, **self.settings)

    def to_json(self) -> dict[str, Any]:
        return {"@layers": self.name, **self.settings}


def part[Module: type[nn.Module]](
    name: str, *, takes_numpy: bool = False
) -> Callable[[Module], Module]:
    """Register a module under `@layers = name`. Its keyword-only arguments are its settings.

    Say `takes_numpy` if its `forward` uses only `nn.ops`. A network whose parts all do so predicts
    without PyTorch's cost per operation, which matters on single sentences.
    """

    def register(kind: Module) -> Module:
        _, *parameters = inspect.signature(kind, eval_str=True).parameters.values()
        signature = inspect.Signature([p for p in parameters if p.kind is p.KEYWORD_ONLY])

        def configure(**settings: Any) -> Part:
            bound = signature.bind(**settings)
            bound.apply_defaults()
            for key, value in bound.arguments.items():
                if (key.endswith("width") or key in ("filters", "depth")) and (value or 0) < 0:
                    raise InputError(f"{name}: {key} must be 0 or more, got {value}.")
            return Part(name, dict(bound.arguments), kind, takes_numpy)

        # spaCy checks a config by the signature, and finds the package to require by the module.
        configure.__signature__ = signature  # type: ignore[attr-defined]
        configure.__annotations__ = {
            p.name: p.annotation for p in signature.parameters.values() if p.annotation != p.empty
        }
        configure.__module__, configure.__doc__ = kind.__module__, kind.__doc__
        registry.layers(name)(configure)
        return kind

    return register


def make_part(name: str, **settings: Any) -> Part:
    return registry.get("layers", name)(**settings)


def part_from_json(data: dict[str, Any]) -> Part:
    settings = dict(data)
    return make_part(settings.pop("@layers"), **settings)
