"""`convert`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from typer import Argument, Option

from ..errors import InputError, needs_language
from ..files import atomic, check_distinct
from ..formats import convert as formats
from ..formats import detect
from ..formats.labels import read_class_names
from ..pipeline.loading import load_any
from ..relations import get_relations
from ..training.corpus import TAGGING, write_docs
from ..training.split import split_docs
from . import terminal
from .terminal import DevOutput, DevSize, Encoding, Lang, Output, say, warn


def convert(
    input: Annotated[
        Path, Argument(exists=True, help="An annotation file, or a folder or zip of them.")
    ],
    output: Output,
    format: Annotated[str | None, Option(help=", ".join(detect.READERS))] = None,
    encoding: Encoding = "utf-8",
    skip_broken: Annotated[
        bool, Option("--skip-broken", help="Leave out what is broken, and keep the rest.")
    ] = False,
    no_relation: Annotated[
        list[str] | None, Option(help="Another label that means no relation. May be repeated.")
    ] = None,
    class_names: Annotated[
        str | None,
        Option(help="The labels of class numbers, from 0: a file, or a list with commas."),
    ] = None,
    own_labels_only: Annotated[
        bool, Option("--own-labels-only", help="Say nothing of labels that this corpus lacks.")
    ] = False,
    lang: Lang = "en",
    tagger: Annotated[str | None, Option(help="Tokenize and tag with this pipeline.")] = None,
    dev: DevOutput = None,
    dev_size: DevSize = 0.2,
) -> None:
    """Turn annotations into a .spacy file."""
    for path in output, dev:
        check_distinct(path, detect.annotation_files(input, format, Counter()))
    names = read_class_names(class_names, encoding) if class_names else None
    nlp = load_any(tagger) if tagger else blank(lang)
    notes: Counter[str] = Counter()
    try:
        docs = formats.convert(
            *(input, nlp, notes, format),
            encoding=encoding,
            skip_broken=skip_broken,
            no_relation=no_relation or (),
            class_names=names,
            own_labels_only=own_labels_only,
        )
    except formats.BrokenRecords as error:
        for line in error.listed:
            warn(line)
        raise InputError(error.summary) from error
    if tagger:
        kinds = *TAGGING, "tok2vec"
        others = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory not in kinds]
        docs = list(nlp.pipe(docs, disable=others))
    terminal.print_notes(notes)
    total = 0
    for path, part in write_corpus(docs, input, output, dev, dev_size).items():
        relations = sum(len(get_relations(doc)) for doc in part)
        say(f"Wrote {len(part):,} texts with {relations:,} relations to {path}.")
        total += relations
    if not total:
        warn(f"Warning: {input} has no relations, so a model can learn none from it.")


def blank(lang: str) -> Language:
    with needs_language(lang):
        return spacy.blank(lang)


def write_corpus(
    docs: list[Doc], input: Path, output: Path, dev: Path | None, dev_size: float
) -> dict[Path, list[Doc]]:
    if not docs:
        raise InputError(f"{input} holds no records to convert.")
    if dev and dev.resolve() == output.resolve():
        raise InputError("--dev and --output name the same file.")
    parts = (
        dict(zip((output, dev), split_docs(docs, dev_size), strict=True)) if dev else {output: docs}
    )
    with ExitStack() as stack:
        for path, part in parts.items():
            write_docs(part, stack.enter_context(atomic(path)))
    return parts
