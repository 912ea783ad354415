"""Sentence boundaries for a Doc that has none, as when the parser is disabled."""

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..models.tokens import SENT_START, Tokens

_by_punctuation = Sentencizer()


def sentence_starts(doc: Doc) -> np.ndarray:
    """Whether each token starts a sentence. The Doc is not changed."""
    if doc.has_annotation("SENT_START") or len(doc) < 2:
        return doc.to_array("SENT_START") == 1
    starts = np.array(_by_punctuation.predict([doc])[0])
    for i in np.flatnonzero(doc.to_array("IS_SPACE")[:-1]).tolist():
        starts[i + 1] |= doc[i].text.count("\n") > 1  # a blank line, as after a headline
    return starts


def fill_sentence_starts(tokens: Tokens, docs: np.ndarray) -> None:
    """Write the boundaries of the Docs with these numbers into the batch's table."""
    for number in docs.tolist():
        start, end = tokens.bounds[number : number + 2]
        tokens.table[start:end, SENT_START] = np.where(sentence_starts(tokens.docs[number]), 1, -1)
