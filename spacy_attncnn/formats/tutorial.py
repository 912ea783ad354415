"""The `.spacy` files of spaCy's relation tutorial, with `doc._.rel`."""

from spacy.vocab import Vocab

from ..errors import InputError
from ..training.corpus import read_docs
from .reader import Records, Source
from .record import Record, look_up
from .source import located

_KEY = "._.", "rel", None, None


def read_tutorial(source: Source) -> Records:
    path = source.path
    docs = list(read_docs(path, Vocab()))
    if not any(_KEY in doc.user_data for doc in docs):
        raise InputError(f"{path}: no Doc has the tutorial's doc._.rel, so nothing is to convert")
    for number, doc in enumerate(docs, 1):
        with located(f"{path}, Doc {number}"):
            record = Record(
                doc.text,
                complete=_KEY in doc.user_data,
                tokens=[(token.idx, token.idx + len(token)) for token in doc],
                sentence_starts=[t.idx for t in doc if t.is_sent_start]
                if doc.has_annotation("SENT_START")
                else None,
            )
            entities = {e.start: record.add_tokens(e.start, e.end, e.label_) for e in doc.ents}
            for (head, tail), labels in doc.user_data.get(_KEY, {}).items():
                for label in (label for label, value in labels.items() if value >= 0.5):
                    record.link(look_up(entities, head), label, look_up(entities, tail))
        yield 0, record
