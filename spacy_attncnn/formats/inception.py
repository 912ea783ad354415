"""What INCEpTION's formats share: its layers of annotation, and the folders of a project export."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from .labelstudio import UNLABELLED
from .reader import Source
from .record import Entity, Record

_BUILT_IN = "de.tudarmstadt.ukp.", "org.dkpro.", "uima."
_NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type."
_READABLE = {".tsv", ".xmi", ".xml", ".json", ".zip"}
_FEATURE_RANKS = [
    re.compile("labels?|value|type_?", re.IGNORECASE),
    re.compile(".*(label|value|type|tag|category|class|kind|relation(ship)?)s?", re.IGNORECASE),
    re.compile("(?!.*(identifier|comment|note)s?$|id$).*", re.IGNORECASE),
]


@dataclass(eq=False)
class Annotation:
    layer: str
    features: dict[str, str | None]
    """Each text feature of the layer, and its value here."""
    start: int = 0
    end: int = 0
    ends: "tuple[Annotation | None, Annotation | None] | None" = None
    """Of a relation: where its arrow starts, which is the head, and where it points."""
    line: int = field(default=0, kw_only=True)


def is_custom(layer: str) -> bool:
    """Tokens, POS tags, dependencies and the like are not."""
    return layer.startswith(_NAMED_ENTITY) or not layer.startswith(_BUILT_IN)


def feature_value(features: Mapping[str, str | None]) -> str | None:
    """The value of the feature whose name is most like that of a label."""
    return next(filter(None, map(features.get, _label_features(features))), None)


def _label_features(features: Iterable[str]) -> list[str]:
    ranked = (sorted(filter(rank.fullmatch, features)) for rank in _FEATURE_RANKS)
    return next(filter(None, ranked), [])


def add_annotations(record: Record, annotations: list[Annotation], source: Source) -> None:
    """Entities are the spans of the layers that relations join, or else of all custom layers."""
    relations = [a for a in annotations if a.ends and is_custom(a.layer)]
    joined = {end.layer for relation in relations for end in relation.ends or () if end}
    entities: dict[Annotation | None, Entity | None] = {}
    for span in annotations:
        if not span.ends and (span.layer in joined if joined else is_custom(span.layer)):
            with source.part(record, span.line):
                entities[span] = record.add_entity(span.start, span.end, _name(span, source))
        elif is_custom(span.layer) != bool(span.ends):
            source.note(f"annotations of the layer {span.layer.split('.')[-1]} were left out")
    for relation in relations:
        with source.part(record, relation.line):
            if not all(end in entities for end in relation.ends or ()):
                raise InputError("a relation starts or ends where there is no entity")
            head, tail = (entities[end] for end in relation.ends or ())
            label = _name(relation, source)
            source.note(f"relations had no label and were named {UNLABELLED!r}", not label)
            record.link(head, label or UNLABELLED, tail)
    # In a project export, each document is a folder with a file for each annotator.
    path = source.path
    in_project = path.parent.parent.name in ("annotation", "curation")
    record.id = record.id or (path.parent.name if in_project else path.stem)
    record.annotator, record.batch = path.stem, "INCEpTION"


def _name(annotation: Annotation, source: Source) -> str | None:
    """A layer without a feature for it is itself the label."""
    layer, features = annotation.layer.split(".")[-1], _label_features(annotation.features)
    if len(features) > 1:
        listed = ", ".join(features)
        source.note(f"annotations of {layer} are named by the first of {listed} that has a value")
    return feature_value(annotation.features) if features else layer


def project_files(files: list[Path]) -> list[Path]:
    """Of a project export, keep a document's curated file, or else its annotators' files.

    Files outside any project are all kept.
    """
    marks = ("exportedproject*.json", "curation/*/CURATION_USER*", "annotation/*/INITIAL_CAS*")
    roots = {file.parents[m.count("/")] for file in files for m in marks if file.match(m)}
    inside = {
        file: (root, *file.relative_to(root).parts)
        for file in files
        for root in roots.intersection(file.parents)
    }
    curated = {(p[0], p[2]) for p in inside.values() if len(p) > 3 and p[1] == "curation"}

    def wanted(root: Any, *parts: Any) -> bool:
        if len(parts) < 3 or parts[2].startswith("INITIAL_CAS"):
            return False
        return parts[0] == ("curation" if (root, parts[1]) in curated else "annotation")

    kept = [file for file in files if file not in inside or wanted(*inside[file])]
    if roots and not any(file.suffix in _READABLE for file in kept):
        raise InputError(
            "This INCEpTION project holds no annotations that can be read. Export it with "
            "WebAnno TSV v3, UIMA CAS XMI or UIMA CAS JSON as the secondary format."
        )
    return kept
