"""The one record type that every reader gives, and its way into a Doc."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..errors import InputError
from ..relations import E2_FIRST_KEY, ID_KEY, SPANS_KEY, UNTYPED, Offsets, Relation, set_relations
from .source import first_of

NO_RELATION = "no_relation"
_TYPE_KEYS = "label", "type", "entity_type", "entity_group", "label_", "tag", "category"
_LABEL_KEYS = "label", "type", "relation", "relation_type", "predicate"

Notes = Counter[str]
"""What a conversion left out or changed, and how often."""


class Entity(NamedTuple):
    start: int
    end: int
    type: str


class Link(NamedTuple):
    head: Entity
    label: str
    tail: Entity


@dataclass
class Record:
    """An annotated text. Offsets count characters, and ends are exclusive."""

    text: str
    id: Any = None
    complete: bool = True
    """Whether a pair without a link has no relation. If not, it is unknown."""
    labels: list[str] | None = None
    """The only labels that it was annotated for, or None for all."""
    tokens: list[Offsets] | None = None
    sentence_starts: list[int] | None = None
    entities: list[Entity] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    unknown: list[tuple[Entity, Entity]] = field(default_factory=list)
    """Pairs that are no negatives, even in a complete record."""
    doubtful: set[Entity] = field(default_factory=set)
    """Entities that lost a relation, so that none of their pairs is a negative."""
    annotator: str | None = None
    """Who made this copy, in a tool that exports one for each annotator; "" if it does not say."""
    batch: str | None = None
    """The export that it is part of, if that is neither a tool's one file nor all the input."""
    deliberate: bool = False
    """Whether the format rules out that a record with nothing in it was merely never annotated."""
    unquoted: bool = False
    """Whether its entities came as bare character offsets, with no text to check them by."""
    empty_entities: int = 0
    notes: list[str] = field(default_factory=list)
    """The slips that were left out."""
    faults: list[str] = field(default_factory=list)
    """The broken parts that were left out, each with its place. With any, the record is damaged."""
    where: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"the text must be a string, got {self.text!r}")
        f"{self.id}{self.text}".encode()  # spaCy cannot hold JSON's lone surrogates

    @classmethod
    def from_tokens(cls, sentences: Sequence[Sequence[str]], **fields: Any) -> "Record":
        if not all(isinstance(words, list) for words in sentences):
            raise InputError("the tokens must be a list of strings")
        words = [word for sentence in sentences for word in sentence]
        text = " ".join(word for word in words if word != "")
        starts = [0, *accumulate(len(word) + bool(word) for word in words)]
        starts = [min(start, len(text)) for start in starts]
        firsts = accumulate(map(len, sentences[:-1]), initial=0)
        return cls(
            text,
            tokens=[(at, at + len(word)) for at, word in zip(starts, words, strict=False)],
            sentence_starts=[starts[first] for first in firsts] if len(sentences) > 1 else None,
            **fields,
        )

    def add_entity(self, start: int, end: int, type: str | None = None) -> Entity | None:
        """Space at either end is trimmed. If nothing is left, that is a slip, and gives None."""
        _check_range(start, end, len(self.text), "characters")
        text = self.text[start:end]
        if not text.strip():
            self.empty_entities += start == end
            self.notes.append("entities were empty or only space, and were left out")
            return None
        start += len(text) - len(text.lstrip())
        entity = Entity(start, start + len(text.strip()), _name(type or UNTYPED, "entity type"))
        self.entities.append(entity)
        return entity

    def add_tokens(self, start: int, end: int, type: str | None = None) -> Entity | None:
        tokens = self.tokens or []
        _check_range(start, end, len(tokens), "tokens")
        edges = (tokens[start][0], tokens[end - 1][1]) if start < end else (0, 0)
        return self.add_entity(*edges, type)

    def link(self, head: Entity | None, label: Any, tail: Entity | None) -> None:
        """None stands for an entity that was left out, as `add_entity` gives it."""
        label = str(label) if type(label) in (int, float) else label  # a class number
        if head and tail and head[:2] != tail[:2]:
            self.links.append(Link(head, _name(label, "relation label"), tail))
            return
        slip = "of an entity to itself" if head and tail else "that lost an entity"
        self.notes.append(f"relations {slip} were left out")
        self.doubtful.update(entity for entity in (head, tail) if entity)
        self.complete &= bool(head or tail)

    def retype(self, new: Mapping[Entity, Entity]) -> None:
        """Replace each entity, wherever the record names it."""
        self.entities = [new[entity] for entity in self.entities]
        self.links = [Link(new[head], label, new[tail]) for head, label, tail in self.links]
        self.unknown = [(new[one], new[other]) for one, other in self.unknown]
        self.doubtful = {new[entity] for entity in self.doubtful}

    def to_doc(self, nlp: Language, notes: Notes) -> Doc:
        doc = self._tokenize(nlp, notes)
        spans: dict[Entity, Span] = {}
        for entity in dict.fromkeys(reversed(self.entities)):
            spans[entity] = doc.char_span(*entity, alignment_mode="expand")
        # Where entities overlap, those in a relation have the first claim on doc.ents, then
        # the longest, then the latest.
        linked = {entity for head, _, tail in self.links for entity in (head, tail)}
        ents = filter_spans(span for entity, span in spans.items() if entity in linked)
        taken = {i for span in ents for i in range(span.start, span.end)}
        ents += filter_spans(s for s in spans.values() if taken.isdisjoint(range(s.start, s.end)))
        doc.set_ents(ents)
        if hidden := len(spans) - len(ents):
            doc.spans[SPANS_KEY] = [spans[entity] for entity in sorted(spans)]
            notes[f"entities overlap another, so are only in doc.spans[{SPANS_KEY!r}]"] += hidden
        relations = [Relation(spans[head], label, spans[tail]) for head, label, tail in self.links]
        unknown = [
            (spans[one], spans[other]) for one, other in self.unknown if one[:2] != other[:2]
        ]
        pairs = None if self.complete else ()
        set_relations(doc, relations, pairs=pairs, unknown=unknown, labels=self.labels)
        if self.id is not None:
            doc.user_data[ID_KEY] = str(self.id)
        if not self.complete and len(self.entities) == 2 and self.entities[0] > self.entities[1]:
            doc.user_data[E2_FIRST_KEY] = True
        return doc

    def _tokenize(self, nlp: Language, notes: Notes) -> Doc:
        """Tokens are cut where an entity starts or ends inside one."""
        text, tokens = self.text, self.tokens
        if len(text) > nlp.max_length:
            raise InputError(
                f"the text has {len(text):,} characters; the limit is {nlp.max_length:,}"
            )
        if tokens is None:
            doc = nlp.make_doc(text)
            if doc.text != text:
                raise InputError("the tokenizer changes this text, so its offsets would be wrong")
            tokens = [(token.idx, token.idx + len(token)) for token in doc]
        tokens = [(start, end) for start, end in tokens if start < end]
        starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
        cuts = {e.start for e in self.entities} - starts | {e.end for e in self.entities} - ends
        notes["tokens were split at the edge of an entity"] += len(cuts)
        tokens = list(zip(sorted(starts | cuts), sorted(ends | cuts), strict=True))
        firsts = set(self.sentence_starts or ())
        return Doc(
            nlp.vocab,
            words=[text[start:end] for start, end in tokens],
            spaces=[a[1] < b[0] for a, b in pairwise([*tokens, (len(text), 0)])],
            sent_starts=[start in firsts for start, _ in tokens] if firsts else None,
        )


def commonest_spellings(names: Iterable[str], notes: Notes) -> dict[str, str]:
    """For each name, the commonest of those that differ from it only in letter case."""
    chosen: dict[str, str] = {}
    spellings = {}
    for name, count in Counter(names).most_common():
        spellings[name] = chosen.setdefault(name.casefold(), name)
        if spellings[name] != name:
            notes[f"uses of {name!r} were read as {spellings[name]!r}"] += count
    return spellings


def look_up[T](entities: dict[Any, T] | list[T], key: Any) -> T:
    """The entity that a relation refers to, by id or by position."""
    if isinstance(entities, dict) and key in entities:
        return entities[key]
    if isinstance(entities, list) and type(key) is int and 0 <= key < len(entities):
        return entities[key]
    raise InputError(
        f"a relation refers to entity {key!r}, and none of the {len(entities)} is that"
    )


def remember[T](entities: dict[Any, T], key: Any, entity: T) -> None:
    if entities.setdefault(key, entity) != entity:
        raise InputError(f"two entities have the id {key!r}")


def type_of(span: dict[str, Any]) -> Any:
    """The type of an entity, under any of its usual keys, or None."""
    return next((span[key] for key in _TYPE_KEYS if key in span), None)


def label_of(relation: dict[str, Any]) -> Any:
    return first_of(relation, _LABEL_KEYS)


def check_numbers(start: Any, end: Any) -> None:
    if type(start) is not int or type(end) is not int:
        raise InputError(f"offsets must be whole numbers, got {start!r} and {end!r}")


def _check_range(start: Any, end: Any, length: int, unit: str) -> None:
    check_numbers(start, end)
    if not 0 <= start <= end <= length:
        raise InputError(f"an entity runs from {start!r} to {end!r}, in a text of {length} {unit}")


def _name(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"expected a string as the {what}, got {value!r}")
    return value.strip().encode().decode()
