"""Read the records of a file, folder or zip, and turn them into Docs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..relations import means_no_relation
from .archives import unpack
from .counting import INCLUSIVE, lacks_last_letter
from .detect import READERS, annotation_files, detect_format
from .labels import name_classes, name_negatives, unify_case
from .merging import mark_untouched, merge_copies, withhold_negatives
from .reader import Report, Source
from .record import Notes, Record
from .source import located

MAX_LISTED = 100


class BrokenRecords(InputError):
    """Every record that could not be read in full. `broken` has the faults of each."""

    def __init__(self, broken: list[list[str]], *, any_sound: bool) -> None:
        faults = [fault for faults in broken for fault in faults]
        self.listed = faults[:MAX_LISTED]
        if len(faults) > MAX_LISTED:
            self.listed.append(f"... and {len(faults) - MAX_LISTED:,} more faults.")
        count = "1 broken record" if len(broken) == 1 else f"{len(broken):,} broken records"
        self.summary = f"Found {count}, and wrote nothing. " + (
            "Mend the input, or pass --skip-broken to keep only what is sound."
            if any_sound
            else "Nothing is sound, so --skip-broken would keep nothing."
        )
        if len(faults) == 1:
            fault = self.listed.pop()
            self.summary = f"{fault}{'' if fault.endswith(('.', '?')) else '.'} {self.summary}"
        super().__init__("\n".join([*self.listed, self.summary]))


def convert(
    path: Path,
    nlp: Language,
    notes: Notes,
    format: str | None = None,
    *,
    encoding: str = "utf-8",
    skip_broken: bool = False,
    no_relation: Sequence[str] = (),
    class_names: Mapping[int, str] | None = None,
    own_labels_only: bool = False,
) -> list[Doc]:
    """The Docs of a file, folder or zip. `notes` counts all that is left out or changed."""
    if format is not None and format not in READERS:
        raise InputError(f"Unknown format {format!r}. Choose from {', '.join(READERS)}.")
    reading = _Reading(format, encoding, notes)
    reading.read(path)
    report, lost = reading.report, reading.lost
    records = [record for _, record in reading.records]
    name_classes(records, class_names)
    name_negatives(records, no_relation)
    unify_case(records, notes)
    if own_labels_only:
        used = {link.label for record in records for link in record.links}
        for record in records:
            record.labels = record.labels or sorted(filterfalse(means_no_relation, used)) or None
    damaged = [record.faults for record in records if record.faults]
    mark_untouched(records, report)

    docs = []
    for record in merge_copies(reading.records, report):
        withhold_negatives(record, report)
        try:
            with located(record.where):
                docs.append(record.to_doc(nlp, notes))
        except InputError as error:
            lost.append(str(error))
    if (lost or damaged) and not (skip_broken and docs):
        broken = [[fault] for fault in lost] + damaged
        raise BrokenRecords([list(map(reading.shown, f)) for f in broken], any_sound=bool(docs))
    for fault in lost:
        report.add("broken records were left out", fault)
    for faults in damaged:
        report.add("damaged records lost their broken parts, and give no negatives", faults[0])
    notes.update({reading.shown(note): count for note, count in report.notes().items()})
    return docs


@dataclass
class _Reading:
    """Collects the records of many files, each with its file, and the faults of those lost."""

    format: str | None
    encoding: str
    notes: Notes
    report: Report = field(default_factory=Report)
    records: list[tuple[str, Record]] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    archives: dict[str, str] = field(default_factory=dict)
    """The zip file that each temporary folder stands for."""

    def read(self, path: Path, *, in_archive: bool = False) -> None:
        for file in annotation_files(path, self.format, self.notes):
            try:
                if file.suffix.lower() == ".zip" and not in_archive:
                    self._read_archive(file)
                else:
                    self._read_file(Source(file, self.encoding, self.report))
            except InputError as error:
                if file == path and not self.records and not self.lost:
                    raise
                self.lost.append(str(error))

    def shown(self, message: str) -> str:
        for folder, archive in self.archives.items():
            message = message.replace(folder, archive)
        return message

    def _read_archive(self, archive: Path) -> None:
        with TemporaryDirectory() as temporary:
            folder = Path(temporary, "unpacked")
            self.archives[str(folder)] = str(archive)
            unpack(archive, folder)
            self.read(folder, in_archive=True)

    def _read_file(self, source: Source) -> None:
        records: list[Record] = []
        try:
            records.extend(self._sound_records(source))
        finally:  # the records before an unreadable rest are kept
            _check_ends(records, source.path)
            for record in records:
                # A file of one named annotator's one text is a part of an export, not a whole one.
                if record.annotator == "" or (record.annotator and len(records) > 1):
                    record.batch = record.batch or str(source.path)
                self.records.append((str(source.path), record))

    def _sound_records(self, source: Source) -> Iterator[Record]:
        reader = READERS[self.format or detect_format(source.path, self.encoding)]
        for place, record in reader(source):
            if isinstance(record, InputError):
                self.lost.append(str(record))
                continue
            record.where = source.where(place)
            for note in record.notes:
                self.report.add(note, record.where)
            yield record


def _check_ends(records: list[Record], path: Path) -> None:
    """Inclusive ends cut a letter off each entity, or a token, which leaves short ones empty."""
    counts: Counter[str] = Counter()
    for record in records:
        counts["entities"] += len(record.entities)
        if record.unquoted:
            counts["short"] += sum(lacks_last_letter(record.text, *e[:2]) for e in record.entities)
        if record.tokens:
            counts["empty"] += record.empty_entities
            counts["links"] += len(record.links)
    if counts["short"] >= max(2, counts["entities"] / 2):
        raise InputError(
            f"{path}: {counts['short']:,} entities lack their last letter; {INCLUSIVE}"
        )
    if counts["empty"] > max(1, counts["links"], counts["entities"] / 10):
        raise InputError(f"{path}: {counts['empty']:,} entities have no tokens; {INCLUSIVE}")
