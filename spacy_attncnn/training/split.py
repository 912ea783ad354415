"""Hold out a dev set that is the same on every run and shares no text with the training set."""

import random
from collections.abc import Sequence

from spacy.tokens import Doc

from ..errors import InputError


def split_docs(docs: Sequence[Doc], dev_size: float) -> tuple[list[Doc], list[Doc]]:
    """`dev_size` is a fraction below 1, or a number of Docs."""
    wanted = round(dev_size * len(docs) if dev_size < 1 else dev_size)
    by_text: dict[str, list[int]] = {}
    for number, doc in enumerate(docs):
        by_text.setdefault(doc.text, []).append(number)
    groups = list(by_text.values())
    random.Random(0).shuffle(groups)
    held: set[int] = set()
    for group in groups:
        if len(held) + len(group) <= wanted:
            held.update(group)
    if not 0 < len(held) < len(docs):
        raise InputError(f"A dev size of {dev_size:g} leaves one side of {len(docs)} texts empty.")
    train = [doc for number, doc in enumerate(docs) if number not in held]
    return train, [docs[number] for number in sorted(held)]
