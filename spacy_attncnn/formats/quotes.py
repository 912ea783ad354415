"""Place an entity whose text is quoted beside its offsets, in formats that many tools write."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain
from unicodedata import combining

from ..errors import InputError
from ..relations import Offsets
from .counting import Counting, countings, holds

_NUMBER = re.compile(r"(\d+)(?:\.0+)?")


def offset(value: object) -> int:
    """A whole number, which spreadsheets and pandas also write as "3" or 3.0."""
    if match := _NUMBER.fullmatch(str(value)):
        return int(match[1])
    raise InputError(f"expected a whole number as an offset, got {value!r}")


class Quotes:
    """Offsets may count in any of the usual ways, and an end may be inclusive."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._last: tuple[Counting, int] = (lambda at: at), 0

    def find(self, start: int, end: int, quote: str | None) -> Offsets:
        """The way that fitted last is tried first, and is taken for an entity without a quote."""
        for count, past in chain([self._last], self._ways()):
            extent = count(start), count(end + past)
            if quote is None or self.holds(extent, quote):
                self._last = count, past
                return extent
        found = self.text[start:end][:200]
        raise InputError(f"offsets {start} to {end} should hold {quote!r}, but hold {found!r}")

    def readings(self, start: int, end: int) -> Iterator[Offsets]:
        return ((count(start), count(end + past)) for count, past in self._ways())

    def _ways(self) -> Iterator[tuple[Counting, int]]:
        """Each way of counting, with what to add to an end."""
        yield from ((count, past) for past in (0, 1) for count in self._countings)

    def holds(self, extent: Offsets, quote: str) -> bool:
        """Space and letter case make no difference."""
        found = self.text[slice(*extent)]
        return holds(self.text, *extent, found if found.lower() == quote.lower() else quote)

    @cached_property
    def _countings(self) -> list[Counting]:
        """Beside the usual ways: in UTF-8 bytes, and with an accent as part of its letter."""
        ways = countings(self.text)
        if not self.text.isascii():
            ways.append(_counting(len(character.encode()) for character in self.text))
            ways.append(_counting(not combining(character) for character in self.text))
        return ways


def _counting(widths: Iterable[int]) -> Counting:
    index = {at: i for i, at in enumerate(accumulate(widths, initial=0))}
    return lambda at: index.get(at, -1)
