"""The designs of the default model, of the paper's, and of the one over a transformer."""

from typing import Any

from .design import Design
from .parts import Part, make_part


def _part(kind: str, **settings: Any) -> Part:
    return make_part(f"attncnn.{kind}.v1", **settings)


DEFAULT = Design(
    embedding={
        "entity_type": _part("TokenEntityType"),
        "pos": _part("Pos"),
        "words": _part("Words"),
    },
    encoder=_part("GatedEncoder"),
    features={
        "attention": _part("Attention"),
        "convolution": _part("PooledConvolution"),
        "entities_between": _part("EntitiesBetween"),
        "entity_type": _part("EntityType"),
        "entity_words": _part("EntityWords"),
    },
    scorer=_part("Scorer"),
    margin=8,
)
PAPER = Design(
    embedding={"pos": _part("Pos", width=10), "words": _part("Words", spelling_width=0)},
    encoder=None,
    features={
        "attention": _part("Attention", hidden_width=32, nearness=False),
        "convolution": _part(
            "PooledConvolution", filters=100, window=3, position_width=5, between=False
        ),
    },
    scorer=_part("Scorer", hidden_width=128, activation="tanh", product=False, both_orders=False),
    margin=100,
)
TRANSFORMER = Design(
    embedding={"pos": _part("Pos"), "words": _part("Words", spelling_width=0)},
    encoder=_part("GatedEncoder", width=384, gated_width=384, depth=0),
    features={
        "attention": _part("Attention", hidden_width=128),
        "convolution": _part("PooledConvolution", filters=256, window=3),
        "entity_type": _part("EntityType"),
        "entity_words": _part("EntityWords"),
    },
    scorer=_part("Scorer", hidden_width=384, product=False, both_orders=False),
    margin=8,
)
