"""FewRel's JSON: an object with a list of sentences for each label, and one pair in each."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .marked import link_pair
from .mentions import nearest_pair
from .reader import Place, Records, Source
from .record import Entity, Record
from .source import read_json


def read_fewrel(source: Source) -> Records:
    return source.each(_sentences(source), lambda item: _read_sentence(item[0], item[1], source))


def _sentences(source: Source) -> Iterator[tuple[Place, Any]]:
    """Each with its label. FewRel's unlabelled files are plain lists of sentences."""
    for number, (line, item) in enumerate(read_json(source.path, encoding=source.encoding), 1):
        place = f"line {line}, record {number}"
        if isinstance(item, InputError):
            yield place, item
        elif isinstance(item, dict) and "tokens" in item:
            yield place, (item, item.get("relation", item.get("label")))
        elif isinstance(item, dict) and all(isinstance(v, list) for v in item.values()):
            for label, sentences in item.items():
                for count, sentence in enumerate(sentences, 1):
                    yield f"sentence {count} of {label!r}", (sentence, label)
        else:
            yield place, InputError("expected an object with a list of sentences for each label")


def _read_sentence(item: dict[str, Any], label: str | None, source: Source) -> Record:
    record = Record.from_tokens([item["tokens"]], complete=False)
    heads, tails = (_mentions(record, role, item[role]) for role in "ht")
    head, tail = nearest_pair(source, heads, tails)
    record.entities = [head, tail]
    link_pair(record, head, label, tail)
    return record


def _mentions(record: Record, role: str, argument: Any) -> list[Entity]:
    """An argument is a name, an id, and the list of token numbers of each mention."""
    _, _, mentions = argument
    found = (record.add_tokens(min(tokens), max(tokens) + 1) for tokens in mentions)
    if entities := [entity for entity in found if entity]:
        return entities
    raise InputError(f"{role!r} has no tokens")
