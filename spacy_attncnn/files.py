"""Find pipelines, and write files so that a failure leaves no partial output and harms no input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.util import get_package_path, is_package

from .errors import InputError

BUNDLED = Path(__file__).parent / "bundled"
"""The folder of the bundled model."""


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


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path of the same name, which replaces `path` if the block succeeds."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it exists and is not a plain file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".attncnn-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        os.replace(scratch, path)


def check_distinct(output: Path | None, inputs: Iterable[Path]) -> None:
    if output is not None and output.exists():
        for path in inputs:
            if path.exists() and output.samefile(path):
                raise InputError(f"The output {output} is also an input. Choose another name.")
