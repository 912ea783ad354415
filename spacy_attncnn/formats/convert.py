"""Read the records of a file or folder, and turn them into Docs."""

from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from .detect import READERS, annotation_files, detect_format
from .reader import Report, Source
from .record import Notes, unify_case
from .source import located


def convert(
    path: Path, nlp: Language, notes: Notes, format: str | None = None, *, encoding: str = "utf-8"
) -> Iterator[Doc]:
    """The Docs of a file or folder. `notes` counts all that is left out or changed."""
    if format is not None and format not in READERS:
        raise InputError(f"Unknown format {format!r}. Choose from {', '.join(READERS)}.")
    report, records = Report(), []
    for file in annotation_files(path, format, notes):
        source = Source(file, encoding, report)
        for place, record in READERS[format or detect_format(file, encoding)](source):
            if isinstance(record, InputError):
                raise record
            if record.faults:
                raise InputError(record.faults[0])
            record.where = source.where(place)
            for note in record.notes:
                report.add(note, record.where)
            records.append(record)
    notes.update(report.notes())
    unify_case(records, notes)
    for record in records:
        with located(record.where):
            doc = record.to_doc(nlp, notes)
        yield doc
