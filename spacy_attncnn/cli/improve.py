"""`vectors` and `distill`: two ways to give a CNN what a transformer knows."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, NoReturn

from rich.progress import track
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from typer import Option

from ..errors import InputError, needs_extra
from ..extraction.inputs import Reader
from ..extraction.run import pieces
from ..files import atomic, check_distinct
from ..models.vectors import read_vectors
from ..pipeline.loading import DEFAULT_MODEL, entity_finders, load_any, load_pipeline
from ..training import augment
from ..training.corpus import corpus_files, read_docs, read_gold, unannotated, write_docs
from ..training.distill import reads_other_entities, teach
from ..training.nouns import split_pairs, with_nouns
from ..training.precision import has_bfloat16, use_mixed_precision
from .terminal import Corpus, GpuId, Output, say, warn

EMBED, ENCODE = ["FacebookAI/roberta-base"], ["sentence-transformers/all-mpnet-base-v2"]


def vectors(
    output: Output,
    base: Annotated[str, Option(help="A pipeline or a vector file.")] = "en_core_web_lg",
    embed: Annotated[list[str], Option(help="A transformer whose input table to add.")] = EMBED,
    encode: Annotated[list[str], Option(help="A transformer to run on each word.")] = ENCODE,
    corpus: Annotated[Path | None, Option(help="Cover this .spacy file's words too.")] = None,
    words: Annotated[int, Option(min=1, help="How many of the commonest words.")] = 100_000,
    width: Annotated[int, Option(min=1, help="Dimensions to keep.")] = 400,
) -> None:
    """Make richer static word vectors from transformers, as a word2vec .bin file."""
    with needs_extra("transformers,vectors", "Making vectors"):
        from ..training.fuse import fuse_vectors, write_vectors
    if output.suffix != ".bin":
        raise InputError(f"{output} must end in .bin, which marks word2vec's binary format.")
    check_distinct(output, [Path(base)])
    also = {token.text for doc in read_docs(corpus, Vocab()) for token in doc} if corpus else ()
    table = read_vectors(base).select(words, also)
    fused = fuse_vectors(
        table, embed=embed, encode=encode, width=width, bfloat16=has_bfloat16("cpu")
    )
    with atomic(output) as path:
        write_vectors(fused, path)
    say(f"Wrote {output}. Train with --paths.vectors {output}")


def distill(
    train: Corpus,
    teacher: Annotated[list[str], Option(help="A trained pipeline; several form an ensemble.")],
    output: Output,
    text: Annotated[list[Path] | None, Option(help="Unlabelled text, as `extract` reads.")] = None,
    annotator: Annotated[
        str, Option(help="Tags that text and finds its entities.")
    ] = DEFAULT_MODEL,
    nouns: Annotated[bool, Option(help="Take nouns as its entities, as SemEval does.")] = False,
    swaps: Annotated[int, Option(min=0, help="Copies of TRAIN with entities swapped.")] = 2,
    vectors: Annotated[
        str | None, Option(help="Make those copies by swapping words for similar ones instead.")
    ] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Write a training corpus that carries what the teachers know, as soft labels."""

    def fail(error: InputError) -> NoReturn:
        raise error

    reader = Reader(fail)
    files = reader.files(text or [], lambda path: warn(f"Note: left out {path}."))
    check_distinct(output, [*corpus_files(train), *files])
    teachers = [use_mixed_precision(load_pipeline(name, gpu_id=gpu_id)) for name in teacher]
    rng = random.Random(0)
    golds = read_gold(train, Vocab(), group=False)
    if vectors:
        copies = augment.reworded(golds, swaps, read_vectors(vectors), rng)
    else:
        copies = augment.swapped(golds, swaps, rng)
    docs: Iterable[Doc] = golds
    if files:
        nlp = load_any(annotator, gpu_id)
        texts = (document.content for document in reader.read(files, nlp.vocab))
        docs = chain(docs, _unlabelled(nlp, texts, nouns))
    if nouns:
        copies = split_pairs(copies)
        docs = (doc for doc in map(with_nouns, docs) if len(doc.ents) > 1)
        if any(map(reads_other_entities, teachers)):
            docs = split_pairs(docs)
    # The copies come first, since labelling changes the Docs that they are made from.
    taught = track(teach(chain(copies, docs), teachers), "Labelling")
    with atomic(output) as path:
        write_docs(split_pairs(taught, rng) if nouns else taught, path)
    say(f"Wrote {output}. Train with --paths.train {output}")


def _unlabelled(nlp: Language, contents: Iterable[str | Doc], nouns: bool) -> Iterator[Doc]:
    if not nouns and not entity_finders(nlp):
        raise InputError(
            "The --annotator finds no entities. Name one with an NER, or pass --nouns."
        )
    unused = ["lemmatizer", "parser", *(entity_finders(nlp) if nouns else ())]
    if "sentencizer" not in nlp.pipe_names:
        nlp.add_pipe("sentencizer")
    texts = (piece for c in contents for piece in pieces(c.text if isinstance(c, Doc) else c))
    for doc in nlp.pipe(texts, disable=unused, batch_size=64):
        if nouns:
            yield from (augment.joined(doc, [(sentence, None)]) for sentence in doc.sents)
        elif len(doc.ents) > 1 or doc.spans:
            yield unannotated(doc, entities=True)
