"""Split the lines of a table into cells, and tell a stray quote from one that encloses a cell.

Spreadsheets quote a cell that has line breaks. Scripts often write text with no escaping, so a
cell may merely begin with a quote. A CSV parser would then swallow rows up to the next quote.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import InputError


@dataclass
class Splitter:
    lines: Iterator[str]
    separator: str
    width: int
    """The number of columns."""
    line: int
    """The number of the next line."""
    joined: list[str] = field(default_factory=list)
    """Ranges of lines that were read as one row, though many of them look like rows."""
    parted: list[str] = field(default_factory=list)
    """Ranges of lines between two quotes that were read as a row each."""
    _ahead: deque[str] = field(default_factory=deque)

    def __iter__(self) -> Iterator[tuple[int, list[str] | InputError]]:
        while first := self._next():
            if '"' in first:
                cells, used = self._quoted_row(first)
            else:
                cells, used = first.rstrip("\r\n").split(self.separator), 1
            yield self.line, cells
            self.line += used

    def _next(self) -> str:
        return self._ahead.popleft() if self._ahead else next(self.lines, "")

    def _quoted_row(self, first: str) -> tuple[list[str] | InputError, int]:
        """The cells of the row that starts with this line, and how many lines it takes."""
        rest: list[str] = []

        def feed() -> Iterator[str]:
            yield first
            while line := self._next():
                rest.append(line)
                yield line

        try:
            cells = next(csv.reader(feed(), delimiter=self.separator, strict=True))
        except csv.Error:
            return self._unclosed(first, rest)
        if not rest:
            return cells, 1
        alone, others = self._cells_of(first), [line for line in rest if line.strip()]
        # A writer that doubles quotes, or quotes other cells too, meant these quotes.
        is_meant = f'"{self.separator}"' in first or '""' in first or '""' in rest[-1]
        if len(alone) >= self.width and not (is_meant and self.width == 1):
            span = f"{self.line} to {self.line + len(rest)}"
            rows = sum(self._is_row(line, alone) for line in others)
            if self.width > 1 and not is_meant and rows > 0.75 * len(others):
                self.parted.append(span)
                self._ahead.extendleft(reversed(rest))
                return alone, 1
            if 3 * sum(self._may_be_row(line, alone) for line in others) >= len(others):
                self.joined.append(span)
        return cells, 1 + len(rest)

    def _unclosed(self, first: str, rest: list[str]) -> tuple[list[str] | InputError, int]:
        """The quote is part of the text, unless the lines after it are no rows of their own."""
        alone = self._cells_of(first)
        self._ahead.extendleft(reversed(rest))
        following = next((line for line in rest if line.strip()), None)
        if following is None or (self._is_row(following) and len(alone) >= self.width):
            return alone, 1
        used = 1
        while (line := self._next()) and not self._is_row(line):
            used += 1
        self._ahead.appendleft(line)
        cause = f"a quote is never closed, in the row that ends on line {self.line + used - 1}"
        return InputError(f"{cause}; double each quote inside a quoted cell"), used

    def _cells_of(self, line: str) -> list[str]:
        """Of one line alone. Only quotes that enclose a whole cell are taken off."""
        s = re.escape(self.separator)
        found = re.findall(f'(?:"((?:[^"]|"")*+)"|([^{s}]*)){s}', line.rstrip("\r\n") + s[-1])
        return [bare or quoted.replace('""', '"') for quoted, bare in found]

    def _may_be_row(self, line: str, like: list[str]) -> bool:
        """A looser test, for a warning. Prose has many more words before its first separator."""
        spaces = self._cells_of(line)[0].count(" ") - like[0].count(" ")
        return self._is_row(line) and (self.width == 1 or spaces < 3)

    def _is_row(self, line: str, like: list[str] | None = None) -> bool:
        """Whether a line has a cell for each column and, given a row, a similar first cell."""
        cells = self._cells_of(line)
        if self.separator != "\t" and self.width > 1:
            prose = rf"[^{self.separator}]*({re.escape(self.separator)}\s|\d,\d\d\d\b)"
            if re.match(prose, line):
                return False
        if like is None:
            return bool(line.strip()) and len(cells) >= self.width
        spaced = self.separator != "\t" and " " in cells[0] and " " not in like[0]
        is_bullet = re.fullmatch(r"\W*|\(?\w{1,2}[.)]", cells[0]) and cells[0] != like[0]
        return len(cells) == self.width and not spaced and not is_bullet
