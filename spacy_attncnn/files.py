"""Find pipelines, and write files so that a failure leaves no partial output and harms no input."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.util import get_package_path, is_package

from .errors import InputError

_FILE_URL = re.compile(r"file:(//localhost(?=/)|//|/localhost(?=/))?", re.IGNORECASE)
_URL = re.compile(r"((?:\w+::)*[A-Za-z][A-Za-z0-9+]+):[/\\]{1,2}(.*)", re.DOTALL)
"""A Path keeps only one slash of `://`. A single letter is a Windows drive."""


def pipeline_folder(name: str | Path) -> Path:
    """The folder with the config.cfg of an installed or saved pipeline."""
    root = get_package_path(str(name)) if is_package(str(name)) else Path(name)
    for config in root / "config.cfg", *root.glob(f"{root.name}-*/config.cfg"):
        if config.is_file():
            return config.parent
    raise InputError(
        f"{str(name)!r} is neither an installed spaCy pipeline nor the folder of one. Install a "
        f"published one with: python -m spacy download {name}"
    )


def local_path(address: str | Path) -> Path | None:
    """The place on this machine that a path or a `file:` URL names. None for any other URL."""
    name = str(address)
    if not _URL.fullmatch(name):
        return Path(os.path.expanduser(name))
    if not (prefix := _FILE_URL.match(name)):
        return None
    from urllib.request import url2pathname  # slow to import

    return Path(url2pathname(name[prefix.end() :]))


def local_input(address: Path) -> Path:
    if (path := local_path(address)) is None:
        raise InputError(f"{_url(address)} is a URL. Inputs must be files on this machine.")
    return path


def _url(address: str | Path) -> str:
    return _URL.sub(r"\1://\2", address.as_posix()) if isinstance(address, Path) else address


def file_system(address: str | Path) -> tuple[Any, str]:
    """The fsspec file system of a path or URL, and the path in it."""
    import fsspec

    if path := local_path(address):
        return fsspec.filesystem("file"), path.absolute().as_posix()
    with store_errors(address):
        fs, inner = fsspec.url_to_fs(_url(address))
        fs.invalidate_cache()
    return fs, inner.rstrip("/")


def make_folder(fs: Any, folder: str) -> None:
    """An object store has no folders, and `makedirs` would create a mistyped bucket there."""
    if folder.startswith("/"):
        fs.makedirs(folder, exist_ok=True)


@contextmanager
def store_errors(address: str | Path) -> Iterator[None]:
    """Around calls to fsspec, where each store's library has error types of its own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot use {_url(address)}: {error}") from error


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A scratch path of the same name, which replaces a file or URL if the block succeeds."""
    local = local_path(path)
    with _replacing(local.resolve()) if local else _uploading(path) as scratch:
        yield scratch


@contextmanager
def _uploading(address: str | Path) -> Iterator[Path]:
    fs, path = file_system(address)
    with store_errors(address):
        if fs.isdir(path):
            raise InputError(f"Cannot write {_url(address)}: it is a folder.")
    folder, _, name = path.rpartition("/")
    with TemporaryDirectory(prefix="attncnn-") as scratch:
        yield Path(scratch, name)
        with store_errors(address):
            make_folder(fs, folder)
            fs.put_file(os.path.join(scratch, name), path)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it exists and is not a plain file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".attncnn-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        os.replace(scratch, path)


def check_distinct(address: str | Path | None, inputs: Iterable[Path]) -> None:
    output = local_path(address) if address else None
    if output is not None and output.exists():
        for path in inputs:
            if path.exists() and output.samefile(path):
                raise InputError(f"The output {output} is also an input. Choose another name.")
