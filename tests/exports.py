"""Write an annotation tool's export, convert it, and look at the result."""

import io
import json
import zipfile
from collections import Counter
from itertools import combinations

import spacy
from helpers import ROOT

from spacy_attncnn import get_relations
from spacy_attncnn.formats.convert import convert
from spacy_attncnn.relations import get_coverage, offsets

NLP = spacy.blank("en")
FAULTS = ROOT / "tests" / "faults" / "convert"
A = ("Ada", "works_for", "Orvane")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, content=None, notes=None, **options):
    if content is not None:
        write(path, content)
    return convert(path, NLP, Counter() if notes is None else notes, **options)


def negatives(doc):
    """The pairs that training takes to have no relation."""
    related = {frozenset((offsets(r.head), offsets(r.tail))) for r in get_relations(doc)}
    return [
        (one.text, other.text)
        for one, other in combinations(doc.ents, 2)
        if get_coverage(doc).covers(offsets(one), offsets(other))
        and frozenset((offsets(one), offsets(other))) not in related
    ]


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def utf16(text):
    return len(text.encode("utf-16-le")) // 2
