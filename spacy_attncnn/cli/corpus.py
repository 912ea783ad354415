"""From a corpus to a training config: `debug` and `init-config`."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.util import load_config
from spacy.vocab import Vocab
from typer import Argument, Option

from ..errors import InputError
from ..files import atomic, check_distinct
from ..pipeline import checks
from ..pipeline.candidates import NearbyPairs, Suggester
from ..pipeline.factory import FACTORY
from ..pipeline.loading import entity_finders, load_any
from ..questions import config as question_configs
from ..relations import get_relations
from ..training import config as configs
from ..training.corpus import corpus_files, read_gold
from ..training.survey import Survey, found_share, shared_texts, survey_corpus
from . import terminal
from .terminal import Corpus, Lang, print_table, say, warn

PRESETS = *configs.PRESETS, *question_configs.PRESETS
EXTRAS = {"paper": ("vectors", "gensim"), "transformer": ("transformers", "spacy_transformers")}
"""For a preset that needs one: the extra, and a module of it."""
LEAST_FOUND = 0.1
"""A frozen NER must find both entities of this share of the gold relations."""


def debug(
    data: Corpus,
    dev: Annotated[Path | None, Option(help="A dev corpus, to check for shared texts.")] = None,
    config: Annotated[
        Path | None, Option(exists=True, help="Use this config's candidates, not the default.")
    ] = None,
    lang: Lang = "en",
) -> None:
    """Show what is in a corpus, and what training would miss."""
    docs = read_gold(data, Vocab())
    settings = load_config(config, interpolate=True) if config else {}
    survey = survey_corpus(docs, settings.get("nlp", {}).get("lang", lang), _candidates(settings))
    total = len(survey.distances)
    say(
        f"{survey.docs:,} texts, {survey.words:,} words, {survey.entity_types.total():,} entities, "
        f"{survey.candidates:,} candidate pairs, {total:,} relations."
    )
    say(
        f"Texts without a relation: {survey.without_relations:,}. Annotated for some pairs only: "
        f"{survey.partly_annotated:,}. For some labels only: {survey.some_labels:,}. "
        f"Not annotated, so not learnt from: {survey.unannotated:,}."
    )
    print_table(["Type", "Entities"], survey.entity_types.most_common(), "Entity types")
    labels = (
        (label, count, "symmetric" * (label in survey.symmetric), "few examples" * (count < 20))
        for label, count in survey.labels.most_common()
    )
    print_table(["Label", "Relations", "", ""], labels, "Labels")
    type_pairs = ((*signature, count) for signature, count in survey.type_pairs.most_common())
    print_table(["Head", "Label", "Tail", "Relations"], type_pairs, "Type pairs")
    if total:
        distances = np.percentile(survey.distances, [50, 90, 99, 100], method="higher")
        print_table(
            ["Median", "90%", "99%", "Most"], [distances.tolist()], "Distance, in tokens between"
        )
    print()
    _print_unreachable(survey)
    _warn_of_no_negatives(survey)
    if dev:
        dev_docs = read_gold(dev, Vocab())
        dev_labels = (rel.label for doc in dev_docs for rel in get_relations(doc))
        for message in checks.unlearnt_labels(dev_labels, survey.labels):
            warn(f"Warning: {message}")
        shared = shared_texts(docs, dev_docs)
        print(f"\n{len(shared):,} texts are shared by train and dev.")
        _examples(shared)


def _print_unreachable(survey: Survey) -> None:
    missed, total = sum(map(len, survey.unreachable.values())), len(survey.distances)
    say(f"Unreachable: the candidates miss {missed:,} of {total:,} gold relations.")
    for cause, relations in survey.unreachable.items():
        say(f"  {len(relations):,}: {survey.remedies()[cause]}")
        _examples(f"{rel.head.text} → {rel.label} → {rel.tail.text}" for rel in relations)


def _warn_of_no_negatives(survey: Survey) -> None:
    if survey.labels and not survey.negatives:
        warn(f"Warning: {checks.NO_NEGATIVES}")


def _examples(lines: Iterable[str]) -> None:
    for _, line in zip(range(3), lines, strict=False):
        say(f"      {line[:150]}")


def _candidates(config: Mapping[str, Any]) -> Suggester | None:
    for block in config.get("components", {}).values():
        if block.get("factory") == FACTORY and "candidates" in block:
            return spacy.registry.resolve({"it": block["candidates"]})["it"]
    return None


def init_config(
    output: Annotated[Path, Argument(help="The .cfg file to write.")],
    corpus: Annotated[Path | None, Option(help="Choose settings that fit this corpus.")] = None,
    preset: Annotated[str, Option(help=", ".join(PRESETS))] = "default",
    lang: Lang = "en",
    tagger: Annotated[str, Option(help="The pipeline to take POS from, or none.")] = configs.AUTO,
    vectors: Annotated[str, Option(help="A pipeline, a file, bundled, or none.")] = configs.AUTO,
    entities: Annotated[
        str, Option(help="gold, train (learn to find them too), or a pipeline with an NER.")
    ] = "gold",
    shared_tok2vec: Annotated[bool, Option(help="Share an encoder with the trained NER.")] = False,
    symmetric: Annotated[list[str] | None, Option(help="A label with no direction.")] = None,
    multi_label: Annotated[bool, Option(help="Allow several labels on one pair.")] = False,
    start_from: Annotated[str | None, Option(help="Fine-tune a pipeline, or `bundled`.")] = None,
    force: Annotated[bool, Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write a config for `spacy train`."""
    if preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    if output.exists() and not force:
        raise InputError(f"{output} exists. Pass --force to replace it.")
    check_distinct(output, corpus_files(corpus) if corpus else [])
    choices = configs.Choices(
        preset=preset,
        lang=lang,
        tagger=terminal.none_or(tagger),
        vectors=terminal.none_or(vectors),
        entities=entities,
        shared_tok2vec=shared_tok2vec,
        symmetric=symmetric or [],
        multi_label=multi_label,
        start_from=start_from,
    )
    if preset in question_configs.PRESETS:
        text = question_configs.question_config(choices)
    else:
        if corpus:
            choices = _fitted(choices, corpus)
        text = configs.relation_config(choices)
    with atomic(output) as path:
        path.write_text(text, encoding="utf-8")
    if preset in EXTRAS and not find_spec(EXTRAS[preset][1]):
        warn(f"Note: training it needs spacy-attncnn's [{EXTRAS[preset][0]}] extra.")
    say(f"Wrote {output}. Train with:")
    say(f"  python -m spacy train {output} -o training --paths.train TRAIN --paths.dev DEV")


def _fitted(choices: configs.Choices, corpus: Path) -> configs.Choices:
    """Fit the choices to a corpus, and say what training on it would still miss."""
    golds = read_gold(corpus, Vocab())
    survey = survey_corpus(golds, choices.lang)
    if not survey.labels:
        raise InputError(f"{corpus} has no relations. Make it with `attncnn convert`.")
    if not choices.start_from:  # which may have labels that the corpus lacks
        checks.require_labels("--symmetric", choices.symmetric, survey.labels)
    choices = survey.fit(choices)
    if choices.entities not in ("gold", "train"):
        _check_found(choices.entities, golds)
    if survey.unreachable:
        chosen = NearbyPairs(choices.same_sentence, choices.max_distance, choices.spans_key)
        survey = survey_corpus(golds, choices.lang, chosen)
    if survey.unreachable:
        _print_unreachable(survey)
    _warn_of_no_negatives(survey)
    return choices


def _check_found(pipeline: str, golds: list[Doc]) -> None:
    nlp = load_any(pipeline)
    nlp.select_pipes(disable=[n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory == FACTORY])
    found, total = found_share(nlp, golds)
    message = f"{pipeline} finds both entities of {found:,} in a sample of {total:,} gold relations"
    if found < LEAST_FOUND * total and entity_finders(nlp):
        raise InputError(f"{message}. Pass --entities train, to learn this corpus's entities.")
    say(f"{message}. Only such relations are learnt from, and found in use.")
