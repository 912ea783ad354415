"""The error type that means: the input is wrong, and the message says how."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn


class InputError(ValueError):
    """A file, setting or Doc cannot be used. The command line prints only the message."""


class UnreadError(InputError):
    """The rest of a file cannot be read, so it is unknown how many records are lost."""


OnError = Callable[[InputError], None]
"""Gets the error of each record that is skipped."""


def fail(error: InputError) -> NoReturn:
    """The `OnError` that skips nothing."""
    raise error


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose}: {error.name} is not installed. Install spacy-attncnn with its "
            f"[{extra}] extra."
        ) from error


@contextmanager
def needs_language(lang: str) -> Iterator[None]:
    """Wrap spaCy's loading of a language, which may be unknown or lack its tokenizer's library."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"Cannot use the language {lang!r}: {error}") from error
