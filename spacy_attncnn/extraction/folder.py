"""The output of a cluster job: a folder of Parquet parts, at any address that fsspec knows."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import pyarrow
import pyarrow.parquet

from ..errors import InputError
from ..files import file_system, make_folder, store_errors
from ..formats.source import STDIN
from .inputs import Reader
from .outputs import DONE, INCOMPLETE, MANIFEST
from .rows import to_table
from .summary import Summary
from .worker import Job, Outcome, Packed, digest

BATCHES_PER_PART = 4
_FOOTER_KEY = b"attncnn"


class Part(NamedTuple):
    name: str
    ids: str
    """A digest of its documents' ids. They differ if an earlier run could not read some file."""

    @classmethod
    def of(cls, number: int, documents: Sequence[Packed]) -> "Part":
        ids = json.dumps([document[0] for document in documents])
        return cls(f"part-{number:08}.parquet", hashlib.sha256(ids.encode()).hexdigest())


class Folder:
    """A part is whole or absent, and its footer holds its counts, errors and warnings."""

    def __init__(self, address: str, job: Job, reader: Reader, files: Sequence[Path]) -> None:
        if any(path == STDIN or (path.exists() and not path.is_file()) for path in files):
            raise InputError("A cluster job reads files, not a stream, so that it can resume.")
        self.address, (self.fs, self.root) = address, file_system(address)
        self.manifest = {
            "model": [job.digest, job.threshold],
            "input": [digest(files), [str(path) for path in files]],
            "reading": [
                *(reader.format, reader.text_field, reader.id_field, reader.encoding),
                *(reader.use_entities, BATCHES_PER_PART),
            ],
        }
        self.found: set[str] = set()
        """The names that earlier runs left."""
        self.parts: set[str] = set()
        """The parts that belong to this run."""
        with store_errors(address):
            self._check_resumable()

    def _check_resumable(self) -> None:
        if self.fs.isfile(self.root):
            raise InputError(f"{self.address} is a file, and a cluster job writes a folder.")
        with suppress(FileNotFoundError):
            names = self.fs.ls(self.root, detail=False)
            self.found = {name.rpartition("/")[2] for name in names} - {""}
        if MANIFEST in self.found:
            saved = json.loads(self.fs.cat_file(f"{self.root}/{MANIFEST}"))
            if changed := [key for key, value in self.manifest.items() if saved.get(key) != value]:
                raise InputError(
                    f"{self.address} holds a job with another {' and '.join(changed)}, so it "
                    "cannot be resumed. Choose a new output, or delete that one."
                )
        elif any(name[0] != "." for name in self.found):
            raise InputError(f"{self.address} is not empty, and holds no job to resume.")

    def begin(self) -> None:
        with store_errors(self.address):
            make_folder(self.fs, self.root)
        self._remove(self.found & {DONE, INCOMPLETE})
        self._write(MANIFEST, json.dumps(self.manifest).encode())

    def outcome_of(self, part: Part) -> Outcome | None:
        """What an earlier run made of this part, if it did."""
        if part.name not in self.found:
            return None
        with store_errors(self.address), self.fs.open(f"{self.root}/{part.name}") as file:
            ids, *outcome = json.loads(pyarrow.parquet.read_metadata(file).metadata[_FOOTER_KEY])
        self.parts.add(part.name)
        return Outcome(*outcome) if ids == part.ids else None

    def write_part(self, part: Part, table: pyarrow.Table, outcome: Outcome) -> None:
        sink = pyarrow.BufferOutputStream()
        with pyarrow.parquet.ParquetWriter(sink, table.schema) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({_FOOTER_KEY: json.dumps([part.ids, *outcome])})
        self._write(part.name, sink.getvalue().to_pybytes())
        self.parts.add(part.name)

    def finish(self, summary: Summary) -> None:
        if not self.parts:  # so that a reader finds the columns
            self.write_part(Part.of(0, []), to_table([]), Outcome(astuple(Summary()), [], []))
        self._remove({name for name in self.found if name.startswith("part-")} - self.parts)
        if summary.is_complete:
            self._write(DONE, b"")
        else:
            self._write(INCOMPLETE, f"{summary}\n".encode())

    def _write(self, name: str, content: bytes) -> None:
        with store_errors(self.address):
            self.fs.pipe_file(f"{self.root}/.{name}", content)  # Parquet readers skip hidden files
            self.fs.mv(f"{self.root}/.{name}", f"{self.root}/{name}")

    def _remove(self, names: set[str]) -> None:
        with store_errors(self.address):
            for name in names:
                self.fs.rm_file(f"{self.root}/{name}")
