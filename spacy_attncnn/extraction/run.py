"""Run a pipeline over a stream of documents, in flat memory."""

import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby

from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..batching import batched
from ..errors import InputError, OnError
from ..formats.record import Entity, Record
from ..pipeline.loading import pipe_with_entities
from ..relations import E2_FIRST_KEY, ID_KEY, SPANS_KEY, clear, get_relations
from .cleaning import Cleaned
from .inputs import Document
from .restoring import given_edge, restore
from .rows import START_KEY
from .summary import Summary, spans_keys

BATCH_DOCS, BATCH_CHARACTERS = 256, 50_000
PIECE = 50_000
"""A longer text is processed in pieces, since spaCy's parser and NER need memory by the word."""
MARGIN = 1000
"""Characters that the pipeline reads on each side of a piece, so that the cut changes nothing."""


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    return batched(documents, lambda d: len(d.content), most=BATCH_DOCS, total=BATCH_CHARACTERS)


def annotate(
    nlp: Language,
    documents: Iterable[Document],
    on_error: OnError,
    summary: Summary | None = None,
    *,
    whole: bool = False,
) -> Iterator[Doc]:
    """A Doc is valid only until the next is asked for: its strings are freed with its batch.

    A long text gives a Doc for each piece, unless `whole` is set.
    """
    summary = summary or Summary()
    for batch in batches(documents):
        for is_long, group in groupby(batch, _is_long):
            if is_long:
                for document in group:
                    yield from _annotate_long(nlp, document, on_error, summary, whole)
                continue
            with nlp.memory_zone():
                docs = _annotate_batch(nlp, list(group), on_error)
                summary.documents += len(docs)
                summary.count_docs(nlp, docs)
                yield from docs


def _is_long(document: Document) -> bool:
    return isinstance(document.content, str) and len(document.content) > PIECE


def _has_entities(document: Document) -> bool:
    content = document.content
    if isinstance(content, Doc):
        return content.has_annotation("ENT_IOB")
    return document.entities is not None


def _pipe(nlp: Language, docs: list[Doc], has_entities: bool) -> Iterable[Doc]:
    return pipe_with_entities(nlp, docs) if has_entities else nlp.pipe(docs)


def _annotate_batch(nlp: Language, batch: list[Document], on_error: OnError) -> list[Doc]:
    try:
        runs = groupby(batch, _has_entities)
        return [doc for given, run in runs for doc in _annotate_alike(nlp, list(run), given)]
    except InputError as error:
        if len(batch) > 1:  # find the document at fault, and keep the others
            return [doc for one in batch for doc in _annotate_batch(nlp, [one], on_error)]
        on_error(InputError(f"{batch[0].id}: {error}"))
        return []


def _annotate_alike(nlp: Language, batch: list[Document], has_entities: bool) -> Iterator[Doc]:
    texts = [Cleaned(d.content) if isinstance(d.content, str) else d.content for d in batch]
    docs = []
    for text, document in zip(texts, batch, strict=True):
        if isinstance(text, Doc):
            docs.append(text.copy())
            clear(docs[-1])
        else:
            docs.append(_make_doc(nlp, text, _entities_in(text, document), 0, len(text.text)))
    for doc, text, document in zip(_pipe(nlp, docs, has_entities), texts, batch, strict=True):
        if isinstance(text, Cleaned) and text.text != text.given:
            doc = restore(doc, text, 0, 0, len(text.text))
        doc.user_data[ID_KEY] = document.id
        yield doc


def _annotate_long(
    nlp: Language, document: Document, on_error: OnError, summary: Summary, whole: bool
) -> Iterator[Doc]:
    def zone(is_needed: bool) -> AbstractContextManager:
        return nlp.memory_zone() if is_needed else nullcontext()

    text = Cleaned(str(document.content))
    entities = _entities_in(text, document)
    start, docs = 0, []
    with zone(whole):
        while True:
            with zone(not whole):
                offset = given_edge(text, start)
                try:
                    doc, start = _annotate_piece(nlp, text, entities, start)
                except InputError as error:
                    on_error(InputError(f"{document.id}, from character {offset:,} on: {error}"))
                    break
                summary.count_docs(nlp, [doc])
                if whole:
                    docs.append(doc)
                else:
                    doc.user_data.update({ID_KEY: document.id, START_KEY: offset})
                    yield doc
            if start == len(text.text):
                summary.documents += 1
                break
        if docs:
            doc = Doc.from_docs(docs, ensure_whitespace=False, exclude=["tensor"])
            doc.user_data[ID_KEY] = document.id
            yield doc


def _annotate_piece(
    nlp: Language, text: Cleaned, entities: list[Entity] | None, start: int
) -> tuple[Doc, int]:
    """The piece that begins at `start` of the cleaned text, and where it ends."""
    end = len(text.text)
    origin = (
        start and text.text.find(" ", max(start - MARGIN, 0), start) + 1 or max(start - MARGIN, 0)
    )
    stop = min(start + PIECE + MARGIN, end)
    (doc,) = _pipe(nlp, [_make_doc(nlp, text, entities, origin, stop)], entities is not None)
    if stop < end:
        end = origin + _best_cut(doc, start - origin, start - origin + PIECE)
    return restore(doc, text, origin, start, end), end


def _best_cut(doc: Doc, low: int, high: int) -> int:
    """The last start of a sentence, or else of a word, that no entity or relation reaches over."""
    extents = [(r.head.start, r.head.end, r.tail.start, r.tail.end) for r in get_relations(doc)]
    groups = doc.ents, *doc.spans.values()
    spans = [*extents, *((span.start, span.end) for group in groups for span in group)]
    inside = {i for span in spans for i in range(min(span) + 1, max(span))}
    cuts = (
        (token.i not in inside, bool(token.is_sent_start), token.idx)
        for token in doc
        if (low + high) // 2 < token.idx <= high
    )
    return max(cuts, default=(high,))[-1]


def _entities_in(text: Cleaned, document: Document) -> list[Entity] | None:
    """A record's own entities, in order, with the offsets of the cleaned text."""
    if document.entities is None:
        return None
    moved = (Entity(text.index_of(a), text.index_of(b), type) for a, b, type in document.entities)
    return sorted(entity for entity in moved if text.text[entity.start : entity.end].strip())


def _make_doc(
    nlp: Language, text: Cleaned, entities: list[Entity] | None, start: int, end: int
) -> Doc:
    """A part of the cleaned text, with the entities and sentence starts that are known."""
    if entities is None:
        doc = nlp.make_doc(text.text[start:end])
    else:
        record = Record(text.text[start:end], complete=False)
        for entity in entities[bisect_left(entities, (start,)) : bisect_left(entities, (end,))]:
            if entity.end <= end:
                record.add_entity(entity.start - start, entity.end - start, entity.type)
        doc = _with_entities(nlp, record)
    if breaks := set(text.breaks[bisect_left(text.breaks, start) : bisect_left(text.breaks, end)]):
        for token in doc:
            if start + token.idx in breaks and token.ent_iob_ != "I":
                token.is_sent_start = True
        if not any("token.is_sent_start" in nlp.get_pipe_meta(n).assigns for n in nlp.pipe_names):
            Sentencizer()(doc)  # else these few starts would pass for all of them
    return doc


def _with_entities(nlp: Language, record: Record) -> Doc:
    doc = record.to_doc(nlp, Counter())
    doc.user_data.pop(E2_FIRST_KEY, None)
    for key in spans_keys(nlp):
        if key:
            doc.spans[key] = list(doc.spans.get(SPANS_KEY, doc.ents))
        elif SPANS_KEY in doc.spans:
            message = "Some given entities overlap. Of those, this pipeline reads only the longest."
            warnings.warn(message, stacklevel=1)
    return doc


def pieces(text: str) -> Iterator[str]:
    """Cut with no pipeline: after a paragraph where there is one, else a sentence, line or word."""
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
