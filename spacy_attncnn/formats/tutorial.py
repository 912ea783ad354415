"""The `.spacy` files of spaCy's relation tutorial, with `doc._.rel`."""

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import InputError
from ..training.corpus import read_docs
from .reader import Records, Source
from .record import Record

_KEY = "._.", "rel", None, None


def read_tutorial(source: Source) -> Records:
    docs = list(read_docs(source.path, Vocab()))
    if not any(_KEY in doc.user_data for doc in docs):
        raise InputError(
            f"{source.path}: no Doc has the tutorial's doc._.rel, so nothing is to convert"
        )
    placed = ((f"Doc {number}", doc) for number, doc in enumerate(docs, 1))
    return source.each(placed, lambda doc: _read(doc, source))


def _read(doc: Doc, source: Source) -> Record:
    starts = [token.idx for token in doc if token.is_sent_start]
    record = Record(
        doc.text,
        complete=_KEY in doc.user_data,
        tokens=[(token.idx, token.idx + len(token)) for token in doc],
        sentence_starts=starts if len(starts) > 1 else None,
    )
    entities = {e.start: record.add_tokens(e.start, e.end, e.label_) for e in doc.ents}
    for (head, tail), labels in doc.user_data.get(_KEY, {}).items():
        for label in (label for label, value in labels.items() if value >= 0.5):
            with source.part(record):
                if head not in entities or tail not in entities:
                    raise InputError(
                        f"doc._.rel has the key {(head, tail)}, but no entity starts at token "
                        f"{tail if head in entities else head}"
                    )
                record.link(entities[head], label, entities[tail])
    return record
