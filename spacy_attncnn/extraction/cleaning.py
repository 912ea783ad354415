"""Give a pipeline text with plain single spaces, and remember where each character came from.

Taggers, parsers and NERs are trained on such text. A non-breaking space, a soft hyphen or a line
break inside a sentence makes them miss names.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

_UNSEEN = "\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_JOINER = "(?<![\u0590-\u1dff\u2190-\U0010ffff])[\u200c\u200d]"
"""A zero-width joiner or non-joiner, but not in the scripts and emoji that it is part of."""
_INVISIBLE = re.compile(f"[{_UNSEEN}]|{_JOINER}")
_GAP = re.compile(rf"(?!(?<=.) [^\s{_UNSEEN}\u200c\u200d])(?:[\s{_UNSEEN}]|{_JOINER})++")
"""A run of space and invisible characters, unless it is one plain space between two words."""
_ACCENTS = re.compile("[\u0300-\u036f]*")
_GAP_OR_ACCENTED = re.compile(rf"{_GAP.pattern}|(\w[\u0300-\u036f]+)")
"""macOS and PDFs may write é as two characters, which a pipeline has not seen."""
_NEWLINES = "\n\r\x0b\x0c\x85\u2028\u2029"
_LINE = re.compile(rf"[^\s{_UNSEEN}][^{_NEWLINES}]*")
_BLANK_LINE = re.compile(rf"\u2029|(?>\r\n|[{_NEWLINES}])[^{_NEWLINES}]*[{_NEWLINES}]")
_LIST_MARK = re.compile(r"[•◦▪‣●■]|(?:[-–*·]|#+|\(?(?:\d{1,2}|[a-z])[.)]) ")
_OPEN_END = re.compile(
    r"(?:[,&]|\w-|\b(?:an?|the|and|or|of|in|at|to|for|by|with|from|as|is|was|Mrs?\.|Ms\.|Dr\.))$"
)
_OPENER = re.compile(r"(?:The|An?|This|It|He|She|They|We|In|On) ")
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)\]]*$")
_HYPHENATED = re.compile(r"\w[-‐]\w|[\u3000-\u9fff]{2}$")
FULL = 0.8
"""With its next word, a wrapped line would be at least this share of the usual width."""
LONGEST_NAME = 55
"""A longer first line with all of its words in capitals is a headline, even if it is full."""


class Cleaned:
    """`text` is the cleaned form of `given`."""

    def __init__(self, given: str) -> None:
        self.given = given
        self.breaks = array("q")
        """Where in `text` a paragraph, a headline or a list item starts."""
        # From each of `_starts` on, the given text is ahead by the matching one of `_shifts`.
        self._starts, self._shifts = array("q", [0]), array("q", [0])
        self._block_starts = _block_starts(given)
        self._next_block = -1
        pattern = _GAP if unicodedata.is_normalized("NFC", given) else _GAP_OR_ACCENTED
        self.text = pattern.sub(self._replace, given)
        del self._block_starts

    def _replace(self, match: re.Match[str]) -> str:
        start, end = match.span()
        while self._next_block < start:
            self._next_block = next(self._block_starts, len(self.given) + 1)
        is_break = self._next_block <= end and not match.lastindex
        if match.lastindex:
            new = unicodedata.normalize("NFC", match[0])
            new = new if len(new) == 1 else match[0]
        else:
            new = " " if is_break or _parts_words(match) else ""
            new = new if start and end < len(self.given) else ""
        after = start - self._shifts[-1] + len(new)
        if is_break and start:
            self.breaks.append(after)
        if len(new) != end - start:
            self._starts.append(after)
            self._shifts.append(end - after)
        return new

    def given_start(self, index: int) -> int:
        """Where the character at `index` of the cleaned text stands in the given one."""
        return index + self._shifts[bisect_right(self._starts, index) - 1]

    def given_end(self, index: int) -> int:
        """Where the cleaned text up to `index` ends in the given one."""
        last = self.given_start(index - 1)
        accents = _ACCENTS.match(self.given, last + 1, self.given_start(index))
        return accents.end() if accents else last + 1

    def index_of(self, offset: int) -> int:
        """The first character of the cleaned text that stands at or after a given offset."""
        return bisect_right(range(len(self.text)), offset - 1, key=self.given_start)


def _parts_words(gap: re.Match[str]) -> bool:
    """Invisible characters do not, nor does a line break after a hyphen or in Chinese."""
    if not any(character in _NEWLINES for character in gap[0]):
        return any(character.isspace() for character in gap[0])
    (start, end), text = gap.span(), gap.string
    around = text[max(start - 2, 0) : start] + text[end : end + 1]
    return gap[0][0] != "\xad" and not _HYPHENATED.search(around)


def _block_starts(text: str) -> Iterator[int]:
    """The start of each line that does not continue the sentence of the line before."""
    width, last = 0.0, ""
    for paragraph in _paragraphs(text):
        lines = [" ".join(_INVISIBLE.sub("", line[0]).split()) or "." for line in paragraph]
        if not (last[-1:].isalnum() and _starts_small(lines[0])):  # as after a page break
            yield paragraph[0].start()
        last = lines[-1]
        wrapped = [len(line) for line, following in pairwise(lines) if _starts_small(following)]
        width = median(wrapped) if wrapped else width
        is_prose = bool(wrapped or _SENTENCE_END.search(last[-8:]))
        yield from (paragraph[number].start() for number in _new_lines(lines, width, is_prose))


def _new_lines(lines: list[str], width: float, is_prose: bool) -> Iterator[int]:
    """Which lines of a paragraph start anew. `width` is 0 if no line was seen to be wrapped."""
    longest, marks = max(map(len, lines)), sum(bool(_LIST_MARK.match(line)) for line in lines)
    for number, (line, following) in enumerate(pairwise(lines), 1):
        reach = len(line) + 1 + len(following.split(" ", 1)[0])
        if width:
            is_headline = number == 1 and len(line) > LONGEST_NAME and _is_title(line)
            is_full = reach > FULL * min(width, longest) and len(line) < 2 * width
        else:
            is_headline = _is_title(line) or bool(_OPENER.match(following))
            is_full = reach > longest
        is_wrapped = is_prose and is_full and not is_headline
        is_item = _LIST_MARK.match(following) and (marks > 1 or not is_wrapped)
        goes_on = is_wrapped or _starts_small(following) or _OPEN_END.search(line[-8:])
        if line.startswith(("# ", "##")) or is_item or not goes_on:
            yield number


def _starts_small(line: str) -> bool:
    return line[0].islower() and line.split(" ", 1)[0].islower() and not _LIST_MARK.match(line)


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    """The runs of lines between blank lines."""
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(text):
        if lines and _BLANK_LINE.search(text, lines[-1].end(), line.start()):
            yield lines
            lines = []
        lines.append(line)
    if lines:
        yield lines


def _is_title(line: str) -> bool:
    """Whether only short words other than verbs are in lower case."""
    small = (word for word in line.split() if word.islower())
    return not any(len(word) > 3 or word in ("is", "are", "was", "has", "had") for word in small)
