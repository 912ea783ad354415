"""What the commands share: their common options, and printing users' text as plain text."""

import io
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..errors import InputError, UnreadError
from ..extraction.summary import Summary


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise typer.BadParameter(
            f"{name!r} is not a text encoding. Common ones are utf-8, utf-16, cp1252 and latin-1."
        ) from error
    return name


Encoding = Annotated[
    str, typer.Option(callback=_text_encoding, help="Of the input files, such as cp1252.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Corpus = Annotated[Path, typer.Argument(help="A .spacy file, or a folder of them.")]
Model = Annotated[str, typer.Argument(help="A pipeline's folder or package name.")]
GpuId = Annotated[int, typer.Option("--gpu-id", "-g", help="The GPU to use; -1 for the CPU.")]
Lang = Annotated[str, typer.Option(help="The language code.")]
Threshold = Annotated[float | None, typer.Option(help="In place of the model's own threshold.")]
DevOutput = Annotated[Path | None, typer.Option("--dev", help="Hold out a dev set, in this file.")]
DevSize = Annotated[float, typer.Option(help="With --dev: a fraction, or a number of texts.")]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]+")


def plain(value: Any) -> str:
    """One line with no control characters, which a terminal would obey."""
    return _CONTROL.sub(" ", str(value))


def say(message: str) -> None:
    print(plain(message))


def warn(message: str) -> None:
    print(plain(message), file=sys.stderr)


@contextmanager
def plain_terminal() -> Iterator[None]:
    """Print each warning once, as one line, and escape what the terminal's encoding lacks."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    seen: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            warn(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show  # the hook that `warnings` documents
        yield


def skip(summary: Summary, error: InputError) -> None:
    """Name and count a record, or the rest of a file, that cannot be read."""
    summary.count_error(error)
    warn(f"{'Stopped reading' if isinstance(error, UnreadError) else 'Skipped'} {error}")


def print_notes(notes: Mapping[str, int]) -> None:
    for note, count in notes.items():
        if count:
            say(f"Note: {count:,} {note}.")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    if title:
        print(f"\n{title}")
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def none_or(name: str) -> str | None:
    return None if name.lower() in ("none", "null") else name
