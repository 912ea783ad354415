"""A zip file as a folder. doccano exports one, and people pass other annotations around so."""

import lzma
import zipfile
import zlib
from pathlib import Path

from ..errors import InputError

MAX_BYTES = 2_000_000_000
MAX_FILES = 200_000


def unpack(archive: Path, folder: Path) -> None:
    """`zipfile` keeps every member inside the folder, and writes no more than its stated size."""
    try:
        with zipfile.ZipFile(archive) as file:
            members = file.infolist()
            if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
                raise InputError(
                    f"{archive}: holds more than {MAX_FILES:,} files or {MAX_BYTES:,} bytes. "
                    "Unpack it, and convert the folder."
                )
            folder.mkdir(parents=True)
            file.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise InputError(f"{archive}: cannot unpack this zip file ({error})") from error
