"""Run en_core_web_sm over many texts, on every core."""

import pickle
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import use_ops

from spacy_attncnn.files import atomic

from .passage import Passage, Sentence, align

PER_TASK = 256


def sentences(texts: Sequence[str]) -> list[str]:
    return _in_parallel(_split, texts)


def tagged(passages: Sequence[Passage]) -> list[Sentence]:
    """Each passage as one sentence, without those that have nothing to learn from."""
    return _in_parallel(_tag, passages)


def cached(passages: Sequence[Passage], folder: Path) -> list[Sentence]:
    """As `tagged`, but kept in a folder for the next run."""
    path = folder / joblib.hash(repr(passages))
    if not path.exists():
        with atomic(path) as scratch:
            scratch.write_bytes(pickle.dumps(tagged(passages)))
    return pickle.loads(path.read_bytes())


def _in_parallel(work: Callable[[Any], list], items: Sequence) -> list:
    tasks = (joblib.delayed(work)(items[i : i + PER_TASK]) for i in range(0, len(items), PER_TASK))
    return [result for part in joblib.Parallel(-1)(tasks) for result in part]


@cache
def _pipeline() -> Language:
    with use_ops("numpy", use_blis=False):  # NumPy's own BLAS is faster
        return spacy.load("en_core_web_sm", exclude=["lemmatizer"])


def _split(texts: Sequence[str]) -> list[str]:
    return [sentence.text for doc in _pipeline().pipe(texts) for sentence in doc.sents]


def _tag(passages: Sequence[Passage]) -> list[Sentence]:
    def whole(passage: Passage) -> Doc:
        doc = _pipeline().make_doc(passage.text)
        starts = np.where(np.arange(len(doc)), -1, 1).astype(np.uint64)
        return doc.from_array(["SENT_START"], starts)

    docs = _pipeline().pipe(map(whole, passages), disable=["parser"], batch_size=64)
    return [sentence for pair in zip(passages, docs, strict=True) if (sentence := align(*pair))]
