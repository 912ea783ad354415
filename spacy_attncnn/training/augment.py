"""Unlabelled variations on the training texts, for a teacher to label."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import torch
from spacy.tokens import Doc, Span

from ..models.vectors import WordVectors

ENTITY_RATE, CONTENT_RATE = 0.7, 0.4
"""How often `reworded` replaces a word of an entity, and another noun, verb or adjective."""
COMMON_WORDS, SEARCHED, KEPT = 40_000, 60, 25
_CONTENT = "NOUN", "VERB", "ADJ"


def swapped(docs: Sequence[Doc], copies: int, rng: random.Random) -> Iterator[Doc]:
    """Copies of Docs, with half of their entities replaced by others of the type."""
    by_type = defaultdict(list)
    for doc in docs:
        for entity in doc.ents:
            by_type[entity.label].append(entity)
    for doc in (doc for _ in range(copies) for doc in docs if doc.ents):
        ents = doc.ents
        chosen = set(rng.sample(range(len(ents)), (len(ents) + 1) // 2))
        pieces, at = [], 0
        for number, entity in enumerate(ents):
            other = rng.choice(by_type[entity.label]) if number in chosen else entity
            pieces += [(doc[at : entity.start], None), (other, entity)]
            at = entity.end
        yield joined(doc, [*pieces, (doc[at:], None)])


def reworded(
    docs: Sequence[Doc], copies: int, vectors: WordVectors, rng: random.Random
) -> Iterator[Doc]:
    """Copies of Docs, with some words replaced by words of a similar vector."""
    similar = _similar({token.text.lower() for doc in docs for token in doc}, vectors)
    for doc in (doc for _ in range(copies) for doc in docs if doc.ents):
        words = [token.text for token in doc]
        for token in doc:
            rate = ENTITY_RATE if token.ent_type else CONTENT_RATE * (token.pos_ in _CONTENT)
            others = similar.get(token.text.lower())
            if others and rng.random() < rate:
                word = rng.choice(others)
                words[token.i] = word.title() if token.text.istitle() else word
        copy = Doc(doc.vocab, words, [bool(token.whitespace_) for token in doc])
        kept = ["POS", "SENT_START", "ENT_IOB", "ENT_TYPE"]
        yield copy.from_array(kept, doc.to_array(kept))


def _similar(words: Iterable[str], vectors: WordVectors) -> dict[str, list[str]]:
    """Each word's nearest common words that have another stem and the same inflection."""
    row_of = dict(zip(vectors.words, vectors.rows.tolist(), strict=True))
    common = [word for word in row_of if word.isalpha() and word.islower()][:COMMON_WORDS]
    table = torch.nn.functional.normalize(torch.tensor(vectors.data))
    known, targets = sorted(row_of.keys() & words), table[[row_of[word] for word in common]].T
    similar = {}
    for start in range(0, len(known), 1000):
        some = known[start : start + 1000]
        nearest = (table[[row_of[w] for w in some]] @ targets).topk(min(SEARCHED, len(common)))
        for word, numbers in zip(some, nearest.indices.tolist(), strict=True):
            others = (common[n] for n in numbers if common[n][:4] != word[:4])
            similar[word] = [o for o in others if _ending(o) == _ending(word)][:KEPT]
    return similar


def _ending(word: str) -> str:
    endings = () if word.endswith("ss") else ("ing", "ed", "s")
    return next((ending for ending in endings if word.endswith(ending)), "")


def joined(doc: Doc, pieces: Sequence[tuple[Span, Span | None]]) -> Doc:
    """A Doc of these words. A piece with an entity beside it takes that entity's place and type."""
    words: list[str] = []
    spaces, tags, starts, entities = [], [], [], []
    for piece, entity in pieces:
        if entity is not None:
            entities.append((len(words), len(words) + len(piece), entity.label))
        for token in piece:
            last = entity[-1] if entity is not None and token.i == piece.end - 1 else token
            words.append(token.text)
            spaces.append(bool(last.whitespace_))
            tags.append(token.pos_)
            first = entity[0] if entity is not None and token.i == piece.start else token
            starts.append(len(words) == 1 or (first.doc is doc and bool(first.is_sent_start)))
    made = Doc(doc.vocab, words, spaces, pos=tags, sent_starts=starts)
    made.set_ents([Span(made, *entity) for entity in entities])
    return made
