"""Registers `relation_attncnn` and its default settings."""

from collections.abc import Callable

from spacy.language import Language
from thinc.api import Model

from ..models import relation  # noqa: F401  registers the default model and its parts
from . import scoring  # noqa: F401  registers the default scorer
from .component import RelationExtractor
from .extensions import DEFAULT_NAME

FACTORY = "relation_attncnn"


@Language.factory(
    FACTORY,
    requires=["doc.ents", "token.pos"],
    assigns=["doc._.relations", "doc._.relation_attention"],
    default_config={
        "model": {"@architectures": "attncnn.AttentionCNN.v2"},
        "candidates": {"@misc": "attncnn.sentence_pairs.v1"},
        "mentions": None,
        "keep_unresolved": False,
        "threshold": None,
        "symmetric": [],
        "multi_label": False,
        "learn_type_pairs": True,
        "consistency": 1.0,
        "entity_dropout": 0.0,
        "temperature": 1.0,
        "extension": DEFAULT_NAME,
        "scorer": {"@scorers": "attncnn.relation_scorer.v1"},
    },
    default_score_weights={
        "rel_micro_p": 0.0,
        "rel_micro_r": 0.0,
        "rel_micro_f": 1.0,
        "rel_macro_f": 0.0,
        "rel_macro_f_undirected": None,
        "rel_per_type": None,
    },
)
def make_relation_extractor(
    nlp: Language,
    name: str,
    model: Model,
    candidates: Callable,
    mentions: bool | None,
    keep_unresolved: bool,
    threshold: float | None,
    symmetric: list[str],
    multi_label: bool,
    learn_type_pairs: bool,
    consistency: float,
    entity_dropout: float,
    temperature: float,
    extension: str,
    scorer: Callable | None,
) -> RelationExtractor:
    return RelationExtractor(
        nlp.vocab,
        model,
        name,
        candidates=candidates,
        mentions=mentions,
        keep_unresolved=keep_unresolved,
        threshold=threshold,
        symmetric=symmetric,
        multi_label=multi_label,
        learn_type_pairs=learn_type_pairs,
        consistency=consistency,
        entity_dropout=entity_dropout,
        temperature=temperature,
        extension=extension,
        scorer=scorer,
    )
