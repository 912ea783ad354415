"""Version 1 had one fixed network with 13 settings. Turn those, and its weights, into parts."""

from typing import Any

from .design import Design
from .parts import make_part


def design_from_settings(
    *,
    spelling_width: int,
    pos_width: int,
    position_width: int,
    type_width: int,
    encoder_width: int,
    encoder_depth: int,
    filters: int,
    attention_width: int,
    hidden_width: int,
    margin: int,
    pair_features: bool,
    entity_product: bool,
    lexical_features: bool,
) -> Design:
    """The parts stand in the order of version 1's columns, so its weight matrices fit them."""

    def given(*choices: tuple[Any, str, str, dict[str, Any]]) -> dict[str, Any]:
        return {
            name: make_part(f"attncnn.{kind}.v1", **settings)
            for wanted, name, kind, settings in choices
            if wanted
        }

    convolution = {
        "filters": filters,
        "window": 1 if encoder_width and encoder_depth else 3,
        "position_width": position_width,
        "between": pair_features,
    }
    attention = {"hidden_width": attention_width, "nearness": pair_features}
    encoder = {"width": encoder_width, "gated_width": encoder_width, "depth": encoder_depth}
    return Design(
        embedding=given(
            (True, "words", "Words", {"spelling_width": spelling_width}),
            (pos_width, "pos", "Pos", {"width": pos_width}),
            (type_width and encoder_depth, "entity_type", "TokenEntityType", {"width": type_width}),
        ),
        encoder=make_part("attncnn.GatedEncoder.v1", **encoder) if encoder_width else None,
        features=given(
            (True, "convolution", "PooledConvolution", convolution),
            (type_width, "entity_type", "EntityType", {"width": type_width}),
            (attention_width, "attention", "Attention", attention),
            (pair_features or lexical_features, "entity_words", "EntityWords", {}),
            (lexical_features, "lexical", "Lexical", {}),
        ),
        scorer=make_part(
            "attncnn.Scorer.v1",
            hidden_width=hidden_width,
            activation="gelu" if pair_features else "tanh",
            product=entity_product,
            both_orders=False,
        ),
        margin=margin,
    )


_NEW_NAMES = {
    "words": "embedding.words",
    "tags": "embedding.pos.vectors",
    "marks": "embedding.entity_type.vectors",
    "project": "encoder.project",
    "encoder": "encoder",
    "convolution": "features.convolution.words",
    "positions": "features.convolution.positions",
    "types": "features.entity_type.vectors",
    "attention": "features.attention",
    "hypernyms": "features.lexical.hypernyms",
    "hidden": "scorer.hidden",
    "roles": "scorer.roles",
    "output": "scorer.output",
}


def migrate(cfg: dict[str, Any], weights: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The sizes and arrays that format 1 saved, as today's format has them."""
    sizes = {name: cfg[name] for name in ("keys", "rows", "vector_width", "types", "classes")}
    design = design_from_settings(**cfg["design"])
    renamed = {}
    for name, array in weights.items():
        first, dot, rest = name.partition(".")
        if array.size or first not in ("tags", "marks", "types"):  # of width 0, there is no part
            renamed[_NEW_NAMES[first] + dot + rest] = array
        if first == "words" and "lexical" in design.features:
            renamed[f"features.lexical.{name}"] = array[:, :0] if rest == "spelling" else array
    return {"design": design.to_json(), "outside_width": cfg["context_width"], **sizes}, renamed
