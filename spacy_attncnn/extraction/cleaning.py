"""Give a pipeline text with plain single spaces, and remember where each character came from.

Taggers, parsers and NERs are trained on such text. A non-breaking space, a soft hyphen or a line
break inside a sentence makes them miss names.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

_UNSEEN = "\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_JOINER = "(?<![\u0590-\U0010ffff])[\u200c\u200d]"  # later scripts, and emoji, need theirs
INVISIBLE = re.compile(f"[{_UNSEEN}]|{_JOINER}")
_GAP = re.compile(rf"(?!(?<=.) [^\s{_UNSEEN}\u200c\u200d])(?:[\s{_UNSEEN}]|{_JOINER})++")
"""A run of space and invisible characters, unless it is one plain space between two words."""
_NEWLINES = "\n\r\x0b\x0c\x85\u2028\u2029"
_LINE = re.compile(rf"[^\s{_UNSEEN}][^{_NEWLINES}]*")
_BLANK_LINE = re.compile(rf"\u2029|(?>\r\n|[{_NEWLINES}])[^{_NEWLINES}]*[{_NEWLINES}]")
_LIST_MARK = re.compile(r"[•◦▪‣●■]|(?:[-–*·]|#+|\(?(?:\d{1,2}|[a-z])[.)]) ")
_OPEN_END = re.compile(
    r"(?:[,&]|\w-|\b(?:an?|the|and|or|of|in|at|to|for|by|with|from|as|is|was|Mrs?\.|Ms\.|Dr\.))$"
)
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)\]]*$")
_HYPHENATED = re.compile(r"\w[-‐]\w|[\u3000-\u9fff]{2}$")
FULL = 0.8
"""With its next word, a wrapped line would be at least this share of the usual width."""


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
        self.text = _GAP.sub(self._replace, given)
        del self._block_starts

    def _replace(self, gap: re.Match[str]) -> str:
        (start, end), given = gap.span(), self.given
        space = INVISIBLE.sub("", gap[0])
        while self._next_block < start:
            self._next_block = next(self._block_starts, len(given) + 1)
        is_break = self._next_block <= end
        is_cut_word = (
            not is_break
            and any(character in _NEWLINES for character in space)
            and (
                gap[0][0] == "\xad"
                or _is_hyphenated(given[max(start - 2, 0) : start], given[end : end + 1])
            )
        )
        new = " " if space and start and end < len(given) and not is_cut_word else ""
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
        return self.given_start(index - 1) + 1

    def index_of(self, offset: int) -> int:
        """The first character of the cleaned text that stands at or after a given offset."""
        return bisect_right(range(len(self.text)), offset - 1, key=self.given_start)


def _is_hyphenated(before: str, after: str) -> bool:
    """Whether a line ends with a word's hyphen, or inside a script that has no spaces."""
    return bool(_HYPHENATED.search(before + after))


def _block_starts(text: str) -> Iterator[int]:
    """The start of each line that does not continue the sentence of the line before."""
    width, last = None, ""
    for paragraph in _paragraphs(text):
        lines = [" ".join(INVISIBLE.sub("", line[0]).split()) or "." for line in paragraph]
        if not (lines[0].split(" ", 1)[0].islower() and last[-1:].isalnum()) or _LIST_MARK.match(
            lines[0]
        ):
            yield paragraph[0].start()
        last = lines[-1]
        wrapped = [len(a) for a, b in pairwise(lines) if b[0].islower() and not _LIST_MARK.match(b)]
        width = median(wrapped) if wrapped else width
        longest, marks = max(map(len, lines)), sum(bool(_LIST_MARK.match(s)) for s in lines)
        is_prose = bool(_SENTENCE_END.search(last[-8:]))
        for match, (line, following) in zip(paragraph[1:], pairwise(lines), strict=True):
            reach = len(line) + 1 + len(following.split(" ", 1)[0])
            if width:
                is_full = reach > FULL * min(width, longest) and len(line) < 2 * width
                is_full &= bool(wrapped) or is_prose
            else:  # nothing shows that this text is wrapped, so it has to look like prose
                is_full = is_prose and reach > longest and not _is_title(line)
            is_item = _LIST_MARK.match(following) and (marks > 1 or not is_full)
            goes_on = is_full or following[0].islower() or _OPEN_END.search(line[-8:])
            if line[0] == "#" or is_item or not goes_on:
                yield match.start()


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
    return not any(len(word) > 3 and word.islower() for word in line.split()) and not any(
        word in ("was", "is", "are", "has", "had") for word in line.split()
    )
