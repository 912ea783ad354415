"""Place an entity whose text is quoted beside its offsets, in formats that many tools write."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain

from ..errors import InputError
from ..relations import Offsets
from .counting import Counting, countings, holds


class Quotes:
    """Offsets may count in any of the usual ways, and an end may be inclusive."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._last: tuple[Counting, int] = (lambda offset: offset), 0

    def find(self, start: int, end: int, quote: str | None) -> Offsets:
        """The way that fitted last is tried first, and is taken for an entity without a quote."""
        if type(start) is not int or type(end) is not int:
            raise InputError(f"offsets must be whole numbers, got {start!r} and {end!r}")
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
        """The last way is in UTF-8 bytes."""
        ways = countings(self.text)
        if not self.text.isascii():
            sizes = accumulate((len(character.encode()) for character in self.text), initial=0)
            index = {offset: i for i, offset in enumerate(sizes)}
            ways.append(lambda offset: index.get(offset, -1))
        return ways
