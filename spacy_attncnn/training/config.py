"""Training configs, from the templates beside this file. `configs/` is written from here too."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from spacy.util import get_lang_class, load_config

from ..errors import InputError, needs_language
from ..files import pipeline_folder
from ..models import presets
from ..pipeline.candidates import DEFAULT_DISTANCE
from .corpus import TAGGING

AUTO = "auto"

DESIGNS = {"default": presets.DEFAULT, "paper": presets.PAPER, "transformer": presets.TRANSFORMER}
_DROPOUT = {"default": 0.35, "paper": 0.4, "transformer": 0.1}
ENTITY_DROPOUT = 0.4
"""It needs a tagger, to spare the entities that are common nouns."""
_WEIGHT_DECAY = {"default": 0.3, "paper": 0.15, "transformer": 0.01}
STEPS = {"default": 6000, "paper": 5000, "transformer": 1400}
PRESETS = tuple(DESIGNS)


@dataclass
class Choices:
    """What a relation config can differ in. `tagger` and `vectors` may be None, to do without."""

    preset: str = "default"
    lang: str = "en"
    tagger: str | None = AUTO
    vectors: str | None = AUTO
    entities: str = "gold"
    """gold, train, or the pipeline whose frozen `ner` finds them"""
    shared_tok2vec: bool = False
    start_from: str | None = None
    same_sentence: bool = True
    max_distance: int = DEFAULT_DISTANCE
    spans_key: str | None = None
    longest_entity: int = 6
    symmetric: list[str] = field(default_factory=list)
    multi_label: bool = False
    steps: int | None = None
    batch_words: int = 700


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__), trim_blocks=True, undefined=StrictUndefined
    )
    environment.filters["json"] = lambda value: json.dumps(value).replace("$", "\\u0024")
    return environment.get_template(template).render(values)


def default_tokenizer(lang: str) -> dict[str, Any]:
    with needs_language(lang):
        return dict(get_lang_class(lang).default_config["nlp"]["tokenizer"])


def stock_pipeline(lang: str, size: str) -> str:
    return f"{lang}_core_{'web' if lang in ('en', 'zh') else 'news'}_{size}"


def relation_config(choices: Choices) -> str:
    preset, lang = choices.preset, choices.lang
    if choices.shared_tok2vec and (
        choices.entities != "train" or choices.spans_key or preset == "transformer"
    ):
        raise InputError(
            "A shared tok2vec needs --entities train, a CNN preset, and no overlapping entities."
        )
    tagger, vectors = (
        (None if preset == "transformer" else stock_pipeline(lang, size)) if name == AUTO else name
        for name, size in ((choices.tagger, "sm"), (choices.vectors, "lg"))
    )
    tables: str | list[str] | None = vectors
    if vectors and (choices.vectors, preset, lang) == (AUTO, "default", "en"):
        tables = [vectors, "bundled"]
    sourced, tokenizer = source_components(tagger, TAGGING) if tagger else ({}, None)
    frozen, trained = [*sourced, "sentencizer"], []
    if choices.entities == "train":
        trained = ["tok2vec"] * choices.shared_tok2vec + ["spancat" if choices.spans_key else "ner"]
    elif choices.entities != "gold":
        finders, _ = source_components(
            choices.entities, ("ner", "entity_ruler", "spancat", "span_ruler")
        )
        sourced.update(finders)
        frozen += finders

    design = DESIGNS[preset].to_json()
    if not tagger:
        del design["embedding"]["pos"]
    if not vectors and preset != "transformer":
        design["embedding"]["words"]["spelling_width"] = None
    hides_names = preset == "default" and tagger and not choices.start_from
    unscored = ["tag_acc", "pos_acc", "morph_acc", "sents_f", "sents_p", "sents_r"]
    if choices.entities != "train":
        unscored += ["ents_f", "ents_p", "ents_r"]
    values = asdict(choices) | {
        "tagger": tagger,
        "vectors": None if choices.start_from else tables,
    }
    return render(
        "relation.cfg",
        **values | {"steps": choices.steps or STEPS[preset]},
        sourced=sourced,
        tokenizer=tokenizer or default_tokenizer(lang),
        copies_tokenizer=bool(tokenizer),
        frozen=frozen,
        trained=trained,
        design=design,
        dropout=_DROPOUT[preset],
        weight_decay=_WEIGHT_DECAY[preset],
        entity_dropout=ENTITY_DROPOUT if hides_names else 0.0,
        unscored=unscored,
    )


def source_components(pipeline: str, factories: tuple[str, ...]) -> tuple[dict[str, Any], Any]:
    """A pipeline's components of these kinds, with whether each listens; and an odd tokenizer."""
    if pipeline == "en_core_web_sm" and factories == TAGGING:  # known, so it need not be installed
        return {"tagger": (pipeline, True), "attribute_ruler": (pipeline, False)}, None
    config = load_config(pipeline_folder(pipeline) / "config.cfg")
    found = {}
    for name in config["nlp"]["pipeline"]:
        block = config["components"][name]
        if block["factory"] in factories:
            encoder = block.get("model", {}).get("tok2vec", {}).get("@architectures", "")
            found[name] = pipeline, "Listener" in encoder
    if not found:
        raise InputError(f"{pipeline} has none of these components: {', '.join(factories)}.")
    return found, dict(config["nlp"]["tokenizer"])
