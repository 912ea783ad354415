"""Which parts a relation network has. It is saved with the weights, so they always fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import nn

from ..errors import InputError
from ..nn.attention import Attention
from ..nn.convolution import GatedEncoder
from ..nn.network import RelationNetwork
from ..nn.parts import EntityFeature, PairFeature, Sizes, TokenFeature
from ..nn.pooling import PooledConvolution
from ..nn.scorer import Scorer
from . import entity_features, pair_features, token_features  # noqa: F401  these register their own parts
from .parts import Part, part, part_from_json

part("attncnn.GatedEncoder.v1", takes_numpy=True)(GatedEncoder)
part("attncnn.PooledConvolution.v1", takes_numpy=True)(PooledConvolution)
part("attncnn.Attention.v1", takes_numpy=True)(Attention)
part("attncnn.Scorer.v1", takes_numpy=True)(Scorer)


@dataclass(frozen=True)
class Design:
    embedding: dict[str, Part]
    encoder: Part | None
    features: dict[str, Part]
    scorer: Part
    margin: int
    """tokens to read before and after a pair"""

    def __post_init__(self) -> None:
        _require_kind("embedding", self.embedding, TokenFeature)
        _require_kind("features", self.features, PairFeature, EntityFeature)
        if not any(issubclass(part.kind, PairFeature) for part in self.features.values()):
            raise InputError("The model's features need a pair feature, such as the convolution.")
        if not isinstance(self.scorer, Part) or not isinstance(self.encoder, Part | None):
            raise InputError("The model's scorer must be a registered part, and its encoder too.")
        if self.margin < 0:
            raise InputError(f"The margin must be 0 or more, got {self.margin}.")

    def parts(self) -> Iterator[Part]:
        yield from (*self.embedding.values(), *self.features.values(), self.scorer)
        if self.encoder:
            yield self.encoder

    def to_json(self) -> dict[str, Any]:
        """As a config has it. The order of the named parts is that of their columns."""
        return {
            "embedding": {name: part.to_json() for name, part in self.embedding.items()},
            "encoder": self.encoder and self.encoder.to_json(),
            "features": {name: part.to_json() for name, part in self.features.items()},
            "scorer": self.scorer.to_json(),
            "margin": self.margin,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Design":
        return cls(
            {name: part_from_json(part) for name, part in data["embedding"].items()},
            data["encoder"] and part_from_json(data["encoder"]),
            {name: part_from_json(part) for name, part in data["features"].items()},
            part_from_json(data["scorer"]),
            data["margin"],
        )


class DesignedNetwork(RelationNetwork):
    """A network that is built from plain data, and knows its design."""

    def __init__(self, *, design: dict[str, Any], outside_width: int, **sizes: int) -> None:
        plan = Design.from_json(design)
        super().__init__(
            Sizes(**sizes),
            embedding=plan.embedding,
            encoder=plan.encoder,
            features=plan.features,
            scorer=plan.scorer,
            outside_width=outside_width,
        )
        self.margin = plan.margin
        self.takes_numpy = all(part.takes_numpy for part in plan.parts())


def _require_kind(section: str, parts: dict[str, Part], *kinds: type) -> None:
    for name, given in parts.items():
        if hasattr(nn.ModuleDict(), name):
            raise InputError(f"PyTorch reserves the name {name!r}. Rename {section}.{name}.")
        if not (isinstance(given, Part) and issubclass(given.kind, kinds)):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(f"The model's {section}.{name} must be a registered {wanted}.")
