"""A UIMA CAS as INCEpTION exports it: XMI beside its TypeSystem.xml, or JSON.

A relation runs from its `Governor` to its `Dependent`. cassis converts the UTF-16 offsets.
"""

import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from ..errors import InputError, needs_extra
from .inception import Annotation, add_annotations, is_custom
from .reader import Records, Source, json_reader
from .record import Record
from .safexml import is_xml, parse_xml, xml_text
from .source import suffix_of

_SENTENCE = "de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence"
_SPAN = "uima.tcas.Annotation"


def is_cas_zip(path: Path) -> bool:
    """INCEpTION exports each document's XMI in a zip, with its type system."""
    with suppress(BadZipFile), ZipFile(path) as archive:
        return "typesystem.xml" in map(str.lower, archive.namelist())
    return False


def read_uima(source: Source) -> Records:
    path = source.path
    with needs_extra("formats", "Cannot read a UIMA CAS"):
        import cassis
        from cassis.typesystem import TypeNotFoundError

    def read(item: Any, source: Source = source) -> Record:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of offsets that `Record` checks too
                if isinstance(item, dict):
                    cas = cassis.load_cas_from_json(json.dumps(item))
                else:
                    cas = cassis.load_cas_from_xmi(xml_text(item), _type_system(types))
        except TypeNotFoundError as error:
            raise InputError(f"its type system does not fit it: {error.message}") from error
        except KeyError as error:
            raise InputError(f"it refers to {error}, which is missing") from error
        except RuntimeError as error:
            raise InputError(f"not a UIMA CAS ({error})") from error
        return _read_cas(cas, source)

    if suffix_of(path) != ".xmi" and not is_xml(path, source.encoding):
        return json_reader(read)(source)
    root = parse_xml(path, source.encoding)
    types = xml_text(parse_xml(_type_system_file(path)))
    return source.each([(0, root)], read)


def _type_system_file(path: Path) -> Path:
    for folder in path.absolute().parents[:2]:
        for file in sorted(folder.glob("[Tt]ype[Ss]ystem.xml")):
            return file
    raise InputError(f"{path}: XMI needs the TypeSystem.xml that was exported with it, beside it")


@lru_cache(maxsize=1)
def _type_system(xml: str) -> Any:
    """Building one takes longer than reading a document, and a project's are all the same."""
    import cassis

    return cassis.load_typesystem(xml)


def _read_cas(cas: Any, source: Source) -> Record:
    if cas.sofa_string is None:
        raise InputError("the CAS has no text")
    record = Record(cas.sofa_string)
    found = sorted(cas.select(_SPAN), key=lambda item: (item.begin or 0, item.end or 0))
    starts = [item.begin or 0 for item in found if item.type.name == _SENTENCE]
    record.id = next(filter(None, (getattr(item, "documentTitle", None) for item in found)), None)
    if len(starts) > 1:
        record.sentence_starts = [0, *starts[1:]]
    spans = {
        item.xmiID: Annotation(item.type.name, _features(item), item.begin or 0, item.end or 0)
        for item in found
        if is_custom(item.type.name) or ".dependency." in item.type.name
    }

    def span(item: Any) -> Annotation | None:
        if item is not None and item.xmiID not in spans and item.xmiID in indexed:
            spans[item.xmiID] = Annotation(item.type.name, _features(item), item.begin, item.end)
        return None if item is None else spans.get(item.xmiID)

    indexed, slots = {item.xmiID for item in found}, []
    for item in [item for item in found if item.xmiID in spans]:
        if item.type.get_feature("Governor") and item.type.get_feature("Dependent"):
            spans[item.xmiID].ends = span(item.Governor), span(item.Dependent)
        else:
            for slot in _slots(item):
                ends = span(item), span(slot.target)
                slots.append(Annotation(item.type.name, {"label": slot.role}, ends=ends))
    add_annotations(record, [*spans.values(), *slots], source)
    return record


def _features(item: Any) -> dict[str, str | None]:
    """Of a feature with several values, the first."""
    features = {}
    for feature in item.type.all_features:
        if feature.rangeType.name == "uima.cas.StringArray":
            features[feature.name] = next(iter(_elements(item, feature)), None)
        elif item.type.typesystem.is_instance_of(feature.rangeType, "uima.cas.String"):
            features[feature.name] = item.get(feature.name)
    return features


def _slots(item: Any) -> Iterator[Any]:
    """A slot is a relation from its span to its target, with its role as the label."""
    for feature in item.type.all_features:
        if feature.rangeType.name == "uima.cas.FSArray":
            for slot in _elements(item, feature):
                if getattr(slot, "target", None) is not None and hasattr(slot, "role"):
                    yield slot


def _elements(item: Any, feature: Any) -> list[Any]:
    return getattr(item.get(feature.name), "elements", None) or []
