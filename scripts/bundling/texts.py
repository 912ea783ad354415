"""The public files as plain text."""

import csv
import gzip
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

Offsets = tuple[int, int]

_CLOSING = re.compile(r"[,.;:!?)\]%-]|['’]s?|n't")
_OPENING = "(", "[", "-", "$"
_SPELLINGS = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")"}


def open_text(path: Path) -> IO[str]:
    """The file, or its gzipped copy."""
    if path.exists():
        return path.open(encoding="utf-8")
    return gzip.open(f"{path}.gz", "rt", encoding="utf-8")


def detokenize(words: Sequence[str]) -> tuple[str, list[Offsets]]:
    """Tokens as people would type them, and where each one then stands."""
    text, tokens, glue, quoted = "", [], True, False
    for word in (_SPELLINGS.get(word, word) for word in words):
        text += "" if glue or _CLOSING.fullmatch(word) or (word == '"' and quoted) else " "
        tokens.append((len(text), len(text) + len(word)))
        text += word
        quoted ^= word == '"'
        glue = word in _OPENING or (word == '"' and quoted)
    return text, tokens


def overlap(one: Offsets, other: Offsets) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def paragraphs(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def wikinews(data: Path, year: int) -> list[list[str]]:
    """Each article's headline and paragraphs."""
    csv.field_size_limit(10**7)
    with open_text(data / f"text/wikinews_{year}.csv") as file:
        return [[row["title"], *paragraphs(row["text"])] for row in csv.DictReader(file)]


def wikisplit(data: Path) -> list[str]:
    with open_text(data / "text/wikisplit.txt") as file:
        return [detokenize(line.split())[0] for line in file]


def key(text: str) -> str:
    """Names a sentence in the files of labels, which hold no text."""
    return f"{zlib.crc32(text.encode()):08x}"
