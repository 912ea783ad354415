"""BioC, as XML or JSON. A relation joins two annotations, or two concepts by their ids."""

import re
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from ..errors import InputError, needs_extra
from .inception import feature_value
from .labelstudio import UNLABELLED
from .mentions import Concepts
from .quotes import Quotes, offset
from .reader import Place, Records, Source
from .record import Entity, Record
from .safexml import is_xml, parse_xml, xml_text
from .source import read_json

Item = dict[str, Any]
_IDS = "identifier", "mesh", "concept_id", "ncbi gene"
_LABELS = "relation", "relation type", "type", "label", "value"
_CONCEPT_ROLES = (
    ("entity1", "entity2"),  # BioRED
    ("role1", "role2"),  # PubTator 3
    ("chemical", "disease"),  # BC5CDR
    ("gene1", "gene2"),  # BioCreative VI
)
_HEAD_ROLES = {"arg1", "source", "subject", "head", "governor", "entity1"}
_LAYER = re.compile(r"(webanno\.custom|custom|de\.tudarmstadt[\w.]+)\.\w+")


def read_bioc(source: Source) -> Records:
    if not is_xml(source.path, source.encoding):
        return source.each(_json_documents(source), lambda item: _read_document(item, source))
    with needs_extra("formats", "Cannot read BioC XML"):
        from bioc import biocjson, biocxml

    def read(element: Any) -> Record:
        collection = biocxml.loads(f"<collection>{xml_text(element)}</collection>")
        return _read_document(biocjson.toJSON(collection.documents[0]), source)

    elements = parse_xml(source.path, source.encoding).iter("document")
    return source.each(((f"document {n}", e) for n, e in enumerate(elements, 1)), read)


def _json_documents(source: Source) -> Iterator[tuple[Place, Any]]:
    """From a collection, from PubTator 3's answer, or one after another."""
    for line, item in read_json(source.path, encoding=source.encoding):
        listed = item.get("documents", item.get("PubTator3")) if isinstance(item, dict) else None
        if isinstance(listed, list):
            yield from ((f"line {line}, document {n}", d) for n, d in enumerate(listed, 1))
        else:
            yield line, item


def _read_document(document: Item, source: Source) -> Record:
    """The text is that of the passages, or else of their sentences, with a line for each."""
    passages = document["passages"]
    parts = [part for passage in passages for part in (passage, *_list(passage, "sentences"))]
    pieces = [
        piece
        for passage in passages
        for piece in ([passage] if passage.get("text") else _list(passage, "sentences"))
        if piece.get("text")
    ]
    record = Record("\n".join(piece["text"] for piece in pieces), id=document.get("id"))
    starts = list(accumulate((len(piece["text"]) + 1 for piece in pieces), initial=0))
    if len(pieces) > 1 and not any(passage.get("text") for passage in passages):
        record.sentence_starts = starts[:-1]
    offsets = [offset(piece["offset"]) for piece in pieces]
    quotes = [Quotes(piece["text"]) for piece in pieces]
    numbers = {id(piece): number for number, piece in enumerate(pieces)}

    def add(annotation: Item, part: Item) -> Entity | None:
        extents = [(offset(at["offset"]), offset(at["length"])) for at in annotation["locations"]]
        start, end = min(extents)[0], max(map(sum, extents))
        source.note("discontinuous entities were widened to one span", len(extents) > 1)
        n = numbers.get(id(part), max(bisect_right(offsets, start) - 1, 0))
        quote = _quote(annotation)
        try:
            start, end = quotes[n].find(start - offsets[n], end - offsets[n], quote)
        except InputError:  # in BC5CDR, it may be the passage's offset that is wrong
            start, end = quotes[n].find(start - starts[n], end - starts[n], quote)
        if not 0 <= start <= end <= len(quotes[n].text):
            raise InputError(f"annotation {annotation.get('id')} lies outside its passage")
        entity = record.add_entity(starts[n] + start, starts[n] + end, _name(annotation, ["type"]))
        if entity and len(extents) > 1:
            record.doubtful.add(entity)
        return entity

    concepts = Concepts(record, source)
    scopes: list[dict[Any, Entity | None]] = []
    for part in (*parts, document):
        scopes.append({})
        for annotation in sorted(_list(part, "annotations"), key=lambda a: _quote(a) is None):
            with source.part(record):
                infons = _infons(annotation)
                if infons.get("compositerole") == "IndividualMention":
                    continue  # BC5CDR repeats each part of "renal and liver failure"
                if not annotation.get("locations"):
                    source.note("annotations have no place in the text, and were left out")
                    continue
                entity = scopes[-1][annotation.get("id")] = add(annotation, part)
                concepts.add(entity, str(next((infons[k] for k in _IDS if k in infons), "")))
    everywhere = {key: entity for scope in scopes for key, entity in scope.items()}
    by_node = False
    for part, scope in zip((*parts, document), scopes, strict=True):
        for relation in _list(part, "relations"):
            with source.part(record):
                by_node |= _link(relation, ChainMap(scope, everywhere), concepts)
    if not by_node:
        record.doubtful |= concepts.unnamed
    return record


def _quote(annotation: Item) -> str | None:
    """The text of a discontinuous annotation is not that of its span."""
    return (annotation.get("text") or None) if len(_list(annotation, "locations")) == 1 else None


def _link(relation: Item, entities: Mapping[Any, Entity | None], concepts: Concepts) -> bool:
    """Gives whether the relation joins annotations, and not concepts."""
    infons, label = _infons(relation), _name(relation, _LABELS) or UNLABELLED
    for roles in _CONCEPT_ROLES:
        if all(role in infons for role in roles):
            head, tail = (
                _concept(infons[role]) if "role" in role else infons[role] for role in roles
            )
            concepts.link(str(head), label, str(tail))
            return False
    nodes = sorted(relation["nodes"], key=lambda n: str(n.get("role")).lower() not in _HEAD_ROLES)
    names = [node["refid"] for node in nodes]
    if len(names) != 2:
        concepts.source.note("relations do not have two arguments, and were left out")
        concepts.record.doubtful.update(filter(None, map(entities.get, names)))
        concepts.record.complete &= any(map(entities.get, names))
    elif not any(name in entities for name in names) and any(map(concepts.has, names)):
        concepts.link(names[0], label, names[1])
        return False
    else:
        if missing := [name for name in names if name not in entities]:
            raise InputError(f"a relation refers to annotation {missing[0]!r}, and there is none")
        concepts.record.link(entities[names[0]], label, entities[names[1]])
    return True


def _concept(role: Any) -> Any:
    """PubTator 3 writes an object in JSON, and "Type|id" in XML."""
    return role["identifier"] if isinstance(role, dict) else role.split("|", 1)[-1]


def _name(item: Item, keys: Sequence[str]) -> str | None:
    """INCEpTION puts its layer in `type`, and the label in a feature."""
    infons = _infons(item)
    if _LAYER.fullmatch(str(infons.get("type"))):
        del infons["type"]
        return feature_value(infons)
    return next((infons[key] for key in keys if key in infons), None)


def _infons(item: Item) -> Item:
    infons = item.get("infons") or {}
    return {key.lower(): value for key, value in infons.items() if value is not None}


def _list(item: Item, key: str) -> list[Item]:
    return item.get(key) or []
