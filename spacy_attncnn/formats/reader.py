"""What a reader of annotations gets, and what it gives.

A reader is a function from a `Source` to `Records`: for each record its place in the file, and
then the `Record`, or an InputError if the record is broken. It reads on after a broken record, and
raises only if the rest of the file is unreadable. `source.each` and `json_reader` do that for a
function that reads one record.

- Something that is not kept, such as an event: call `source.note`, which adds the place.
- A slip, which is an empty or all-space entity, a relation to one, or a relation of an entity to
  itself: pass it to `Record.add_entity` and `Record.link` like any other. They leave it out with a
  note, and the other pairs of a lost relation's entity become unknown.
- A broken entity or relation in a sound text: read each inside `with source.part(record)`. The
  record is then damaged: `--skip-broken` keeps the rest of it, and no pair becomes a negative.
- A record that is broken as a whole: raise InputError in the function given to `source.each`.
- A text whose relations were not annotated, or only some: set `Record.complete` to False.
- The work of one of several annotators: set `Record.annotator`, and copies of a text are merged.

A complete record with no entities counts as untouched without the reader's help. Labels are passed
on as they are written; `labels.py` names class numbers and knows the words for "no relation".
A reader sets `Record.sentence_starts` only from real boundaries between several sentences.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from .record import Notes, Record
from .source import located, read_json

PLACES_IN_A_NOTE = 3

Place = int | str
"""A line number, words such as "Doc 3", or 0 for the whole file."""
Read = Record | list[Record] | None
"""What one item of a file gives: a record, one for each annotator, or None if it is left out."""
Records = Iterator[tuple[Place, Record | InputError]]
"""An error's message starts with its file and place, as `source.where()` gives them."""


class Report:
    """What a conversion left out or changed: how often, and where first."""

    def __init__(self) -> None:
        self._counts: Notes = Counter()
        self._places: dict[str, list[str]] = {}

    def add(self, what: str, where: str, count: int = 1) -> None:
        if count:
            self._counts[what] += count
            places = self._places.setdefault(what, [])
            if len(places) <= PLACES_IN_A_NOTE and where not in places:
                places.append(where)

    def notes(self) -> Notes:
        return Counter({f"{what} ({self._listed(what)})": n for what, n in self._counts.items()})

    def _listed(self, what: str) -> str:
        places = self._places[what]
        return "; ".join(places[:PLACES_IN_A_NOTE] + ["..."] * (len(places) > PLACES_IN_A_NOTE))


@dataclass(eq=False)
class Source:
    """One file that is being read."""

    path: Path
    encoding: str = "utf-8"
    report: Report = field(default_factory=Report)
    place: Place = 0
    """Where the reader is. `each` and `part` keep it up to date."""

    def where(self, place: Place | None = None) -> str:
        place = self.place if place is None else place
        if not place:
            return str(self.path)
        return f"{self.path}, {place if isinstance(place, str) else f'line {place}'}"

    def note(self, what: str, count: int = 1) -> None:
        """`what` follows a number, as in "3 events were left out". A count of 0 makes no note."""
        if count:
            self.report.add(what, self.where(), count)

    def each[T](
        self, items: Iterable[tuple[Place, T | InputError]], read: Callable[[T], Read]
    ) -> Records:
        """Apply `read` to each item. It may raise."""
        for self.place, item in items:
            try:
                if isinstance(item, InputError):
                    raise item
                found = read(item)
            except Exception as error:
                yield self.place, self._placed(error)
            else:
                for record in [found] if isinstance(found, Record) else found or ():
                    yield self.place, record

    @contextmanager
    def part(self, record: Record, place: Place = 0) -> Iterator[None]:
        """Around one entity or relation: a fault in it damages the record, and reading goes on."""
        outer, self.place = self.place, place or self.place
        try:
            yield
        except Exception as error:
            record.faults.append(str(self._placed(error)))
        finally:
            while record.notes:
                self.note(record.notes.pop(0))
            self.place = outer

    def _placed(self, error: Exception) -> InputError:
        """A fault in the input, with its place. Any other kind of error is raised again."""
        try:
            with located(self.where()):
                raise error
        except InputError as placed:
            return placed


Reader = Callable[[Source], Records]


def json_reader(read: Callable[[dict[str, Any], Source], Read]) -> Reader:
    """A reader of JSON objects, in a list or one after another, from a function that reads one."""

    def reader(source: Source) -> Records:
        def read_object(item: Any) -> Read:
            if not isinstance(item, dict):
                raise InputError(f"expected a JSON object, got {str(item)[:60]!r}")
            return read(item, source)

        items = enumerate(read_json(source.path, encoding=source.encoding), 1)
        placed = ((f"line {line}, record {number}", item) for number, (line, item) in items)
        return source.each(placed, read_object)

    return reader
