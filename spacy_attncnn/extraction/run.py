"""Run a pipeline over a stream of documents, in flat memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from spacy.language import Language
from spacy.tokens import Doc

from ..batching import batched
from ..errors import InputError
from ..pipeline.loading import pipe_with_entities
from ..relations import ID_KEY, clear
from .inputs import Document

BATCH_DOCS, BATCH_CHARACTERS = 256, 50_000
PIECE = 50_000
"""A longer text is processed in pieces, since spaCy's parser and NER need memory by the word."""


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    return batched(documents, lambda d: len(d.content), most=BATCH_DOCS, total=BATCH_CHARACTERS)


def annotate(
    nlp: Language, documents: Iterable[Document], on_error: Callable[[InputError], None]
) -> Iterator[Doc]:
    """A Doc is valid only until the next is asked for: its strings are freed with its batch."""
    for batch in batches(documents):
        with nlp.memory_zone():
            yield from _annotate_batch(nlp, batch, on_error)


def _annotate_batch(
    nlp: Language, batch: list[Document], on_error: Callable[[InputError], None]
) -> list[Doc]:
    try:
        docs = [doc for kind, run in groupby(batch, _kind) for doc in _pipe(nlp, kind, list(run))]
    except InputError as error:
        if len(batch) > 1:  # find the document at fault, and keep the others
            return [doc for one in batch for doc in _annotate_batch(nlp, [one], on_error)]
        on_error(InputError(f"{batch[0].id}: {error}"))
        return []
    for doc, document in zip(docs, batch, strict=True):
        doc.user_data[ID_KEY] = document.id
    return docs


def _kind(document: Document) -> str:
    content = document.content
    if isinstance(content, Doc):
        return "entities" if content.has_annotation("ENT_IOB") else "tokens"
    return "long" if len(content) > PIECE else "text"


def _pipe(nlp: Language, kind: str, documents: list[Document]) -> Iterable[Doc]:
    contents = [document.content for document in documents]
    if kind == "long":
        return [_pipe_long(nlp, str(text)) for text in contents]
    if kind == "text":
        return nlp.pipe(contents)
    docs = [doc.copy() for doc in contents if isinstance(doc, Doc)]
    for doc in docs:
        clear(doc)
    return pipe_with_entities(nlp, docs) if kind == "entities" else nlp.pipe(docs)


def _pipe_long(nlp: Language, text: str) -> Doc:
    docs = []
    for doc in nlp.pipe(pieces(text), batch_size=1):
        doc.tensor = doc.tensor[:0].copy()
        doc.user_data.pop(("._.", "trf_data", None, None), None)
        docs.append(doc)
    return Doc.from_docs(docs, ensure_whitespace=False, exclude=["tensor"])


def pieces(text: str) -> Iterator[str]:
    """Cut after a paragraph where there is one, else after a sentence, a line or a word."""
    start = 0
    while len(text) - start > PIECE:
        end = start + PIECE
        for mark in "\n\n", "\n\r\n", ".\n", ". ", "。", "\n", " ":
            if (found := text.rfind(mark, start + PIECE // 2, end)) >= 0:
                end = found + len(mark)
                break
        yield text[start:end]
        start = end
    yield text[start:]
