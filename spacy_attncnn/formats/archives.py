"""A zip file as a folder. doccano exports one, and people pass other annotations around so."""

import lzma
import zipfile
import zlib
from pathlib import Path

from ..errors import InputError
from .source import visible_files

MAX_BYTES = 2_000_000_000
MAX_FILES = 200_000


def unpack(archive: Path, folder: Path) -> None:
    """A zip inside it, as INCEpTION writes for each document, becomes a folder of the same name."""
    sizes = _extract(archive, folder, archive, (0, 0))
    for inner in visible_files(folder):
        if inner.suffix.lower() == ".zip":
            packed = inner.replace(folder.parent / "inner.zip")
            sizes = _extract(packed, inner, archive / inner.relative_to(folder), sizes)


def _extract(archive: Path, folder: Path, name: Path, before: tuple[int, int]) -> tuple[int, int]:
    """Gives the files and bytes so far. `zipfile` keeps each member inside the folder, and writes
    no more than its stated size.
    """
    try:
        with zipfile.ZipFile(archive) as file:
            members = file.infolist()
            files, size = before[0] + len(members), before[1] + sum(m.file_size for m in members)
            if files > MAX_FILES or size > MAX_BYTES:
                raise InputError(
                    f"{name}: the limit for a zip is {MAX_FILES:,} files and {MAX_BYTES:,} bytes. "
                    "Unpack it, and convert the folder."
                )
            folder.mkdir()
            file.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise InputError(f"{name}: cannot unpack this zip file ({error})") from error
    return files, size
