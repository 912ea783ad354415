"""A batch of Docs as one table of token attributes. No Token or Span is made."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from spacy import attrs, symbols
from spacy.tokens import Doc

_NAMES = "ORTH POS LOWER IS_SPACE IDX LENGTH SENT_START ENT_IOB ENT_TYPE"
ATTRIBUTES = [attrs.IDS[name] for name in _NAMES.split()]
ORTH, POS, LOWER, IS_SPACE, IDX, LENGTH, SENT_START, ENT_IOB, ENT_TYPE = range(len(ATTRIBUTES))

# The paper's 15 coarse tags, from Universal Dependencies' 17. Row 0 takes all others.
_TAG_GROUPS = "ADJ ADP ADV AUX CCONJ,CONJ DET NOUN NUM PART PRON PROPN PUNCT,SYM SCONJ VERB"
POS_TAGS = 15
TAG_ROWS = np.zeros(symbols.IDS["SPACE"] + 1, np.int64)
for _row, _group in enumerate(_TAG_GROUPS.split(), 1):
    TAG_ROWS[[symbols.IDS[name] for name in _group.split(",")]] = _row


class Tokens(Sequence[Doc]):
    """A list of Docs that has read their tokens once, for all who need them.

    `table` is (tokens, attributes). Doc `i` has the rows `bounds[i]` to `bounds[i + 1]`.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self.bounds = np.array([0, *accumulate(map(len, docs))])
        self.table = self._read(ATTRIBUTES)

    @cached_property
    def spelling(self) -> np.ndarray:
        """(tokens, 2) suffix and shape. They are read apart, since few models need them."""
        return self._read([attrs.SUFFIX, attrs.SHAPE])

    def _read(self, attributes: list[int]) -> np.ndarray:
        arrays = [doc.to_array(attributes) for doc in self.docs]
        return np.concatenate(arrays or [np.empty((0, len(attributes)), "u8")]).view(np.int64)

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Tokens":
        return docs if isinstance(docs, Tokens) else cls(list(docs))

    def __len__(self) -> int:
        return len(self.docs)

    def __getitem__(self, index: Any) -> Any:
        return self.docs[index]

    def __iter__(self) -> Iterator[Doc]:
        return iter(self.docs)

    def column(self, attribute: str) -> np.ndarray:
        """(tokens,) any attribute that `Doc.to_array` knows, as int64."""
        return np.concatenate([doc.to_array(attribute) for doc in self.docs]).view(np.int64)

    def words(self) -> list[str]:
        """The distinct spellings."""
        return self.strings(np.unique(self.table[:, ORTH]))

    def strings(self, ids: np.ndarray) -> list[str]:
        """The strings that values of the table stand for."""
        return [self.docs[0].vocab.strings[key] for key in ids.view(np.uint64).tolist()]

    def doc_of(self, tokens: np.ndarray) -> np.ndarray:
        return self.bounds.searchsorted(tokens, "right") - 1

    def characters(self, spans: np.ndarray) -> np.ndarray:
        """(n, 2) start and end tokens, as character offsets into their Docs."""
        edges = spans - (0, 1)
        characters = self.table[edges, IDX]
        characters[:, 1] += self.table[edges[:, 1], LENGTH]
        return characters
