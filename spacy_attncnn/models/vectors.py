"""Read word vectors from a spaCy pipeline or from a word2vec, GloVe or fastText file."""

import struct
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import NumpyOps

from ..errors import InputError, needs_extra
from ..files import pipeline_folder

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


class WordVectors(NamedTuple):
    """Words and the row of `data` that each one uses. The commonest words have the first rows."""

    words: list[str]
    rows: np.ndarray
    data: np.ndarray

    def select(self, most: int, also: Iterable[str] = ()) -> "WordVectors":
        """Keep the words of the first `most` rows, and the words in `also`.

        Look-up falls back on lower case, so other spellings with the same row are dropped.
        """
        row_of = dict(zip(self.words, self.rows.tolist(), strict=True))
        needed = [w == w.lower() or row_of.get(w.lower()) != row_of[w] for w in self.words]
        wanted = {form for word in also for form in (word, word.lower())}
        named = np.array([word in wanted for word in self.words])
        keep = np.flatnonzero(((self.rows < most) | named) & np.array(needed))
        used, rows = np.unique(self.rows[keep], return_inverse=True)
        return WordVectors([self.words[i] for i in keep], rows, self.data[used])


def read_vectors(source: str) -> WordVectors:
    """Read the vectors of a pipeline (a package name or a folder) or of a file."""
    path = Path(source)
    if path.is_file():
        return _read_file(path)
    try:
        folder = pipeline_folder(source)
    except InputError as error:
        raise InputError(
            f"Cannot find the word vectors. {error}. Or name a word2vec or GloVe file, or use none."
        ) from error
    vocab = Vocab().from_disk(folder / "vocab", exclude=["lookups"])
    table = vocab.vectors
    if not isinstance(table, Vectors) or not table.n_keys:
        raise InputError(
            f"{source!r} has no table of word vectors (sm pipelines and floret vectors have none). "
            "Name an lg pipeline, a word2vec or GloVe file, or null to use none."
        )
    table.to_ops(NumpyOps())
    # spaCy's keys come commonest first, but its rows need not: renumber them.
    keys = [key for key in table.key2row if key in vocab.strings]
    order: dict[int, int] = {}
    rows = np.array([order.setdefault(table.key2row[key], len(order)) for key in keys])
    return WordVectors([vocab.strings[key] for key in keys], rows, table.data[list(order)])


def _read_file(path: Path) -> WordVectors:
    with needs_extra("vectors", "Reading a file of word vectors"):
        from gensim.models import KeyedVectors
        from gensim.models.fasttext import load_facebook_vectors
        from gensim.utils import open as open_compressed

    try:
        with open_compressed(path, "rb") as file:
            start = file.read(1000)
        if start.startswith(FASTTEXT_MAGIC):
            width, buckets, count = struct.unpack_from("<8xi28xi24xi", start)
            # gensim never returns from a file that ends in its word list.
            if path.suffix.lower() == ".bin" and path.stat().st_size < 4 * width * (
                count + buckets
            ):
                raise EOFError("it is cut short")
            table = load_facebook_vectors(str(path))
        else:
            header = start.removeprefix(BOM_UTF8).partition(b"\n")[0].split()
            binary = ".bin" in map(str.lower, path.suffixes)
            table = KeyedVectors.load_word2vec_format(
                path,
                binary=binary,
                no_header=not (len(header) == 2 and b"".join(header).isdigit()),  # as in GloVe
                encoding="utf8" if binary else "utf-8-sig",
                unicode_errors="replace",  # word2vec cuts long words, even inside a character
            )
    except (ValueError, EOFError, TypeError, AssertionError, struct.error) as error:
        raise InputError(
            f"{path} is not a whole word2vec, GloVe or fastText file (a binary one must be named "
            f".bin): {error}"
        ) from error
    words = [word for word in table.index_to_key if word is not None]
    return WordVectors(words, np.arange(len(words)), table.vectors)
