"""The one error type that means: the input is wrong, and the message says how."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or Doc cannot be used. The command line prints only the message."""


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
