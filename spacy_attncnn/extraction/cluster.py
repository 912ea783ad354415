"""Extraction on Dask: a DataFrame of texts, or a resumable job over files."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import fsspec
import pyarrow
import pyarrow.parquet
from distributed import Client, LocalCluster, as_completed
from spacy.util import minibatch

from ..errors import InputError
from ..formats.source import STDIN
from ..pipeline.loading import DEFAULT_MODEL
from .inputs import Document, Reader
from .rows import to_table
from .run import batches
from .worker import Job, digest, extract_part, pack

BATCHES_PER_PART = 4
MANIFEST, DONE = "_job.json", "_SUCCESS"


def extract_dataframe(
    texts: Any,
    model: str = DEFAULT_MODEL,
    *,
    text_column: str = "text",
    id_column: str | None = None,
    threshold: float | None = None,
    gpu_id: int = -1,
) -> Any:
    """Map a Dask DataFrame of texts to one of relations. Without `id_column`, ids are the index."""
    for column in filter(None, (text_column, id_column)):
        if column not in texts.columns:
            raise InputError(f"The DataFrame has no column {column!r}, only {list(texts.columns)}.")
    job = Job.of(model, threshold, gpu_id)
    meta = to_table([]).to_pandas()
    return texts.map_partitions(
        _extract_frame, job, text_column, id_column, meta=meta
    ).clear_divisions()


def _extract_frame(frame: Any, job: Job, text_column: str, id_column: str | None) -> Any:
    frame = frame[frame[text_column].notna()]
    ids = frame[id_column] if id_column else frame.index
    part = [(str(id), text) for id, text in zip(ids, frame[text_column], strict=True)]
    for id, text in part:
        if not isinstance(text, str):
            raise InputError(f"{id}: expected a string in the column {text_column!r}, got {text!r}")
    table, errors = extract_part(job, part)
    if errors:
        raise InputError(errors[0])
    return table.to_pandas()


@contextmanager
def connect(workers: int | None, scheduler: str | None) -> Iterator[Client]:
    if scheduler:
        with Client(scheduler) as client:
            yield client
        return
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


class Output:
    """A folder of Parquet parts, at any address that fsspec knows. A part is whole or absent."""

    def __init__(self, address: str, job: Job, reader: Reader, files: Sequence[Path]) -> None:
        if not all(path != STDIN and path.is_file() for path in files):
            raise InputError("A cluster job reads files, not a stream, so that it can resume.")
        self.fs, self.root = fsspec.url_to_fs(address)
        manifest = {
            "model": [job.digest, job.threshold],
            "input": [digest(files), [str(path) for path in files]],
            "reading": [reader.format, reader.text_field, reader.id_field, BATCHES_PER_PART],
        }
        if self.fs.isfile(self.root):
            raise InputError(f"{address} is a file, and a cluster job writes a folder.")
        self.fs.makedirs(self.root, exist_ok=True)
        self.names = {name.rpartition("/")[2] for name in self.fs.ls(self.root, detail=False)}
        if MANIFEST in self.names:
            saved = json.loads(self.fs.cat_file(f"{self.root}/{MANIFEST}"))
            if changed := [key for key in manifest if saved.get(key) != manifest[key]]:
                raise InputError(
                    f"{address} holds a job with another {' and '.join(changed)}, so it cannot be "
                    "resumed. Choose a new output, or delete that one."
                )
        elif any(name[0] != "." for name in self.names):
            raise InputError(f"{address} is not empty, and holds no job to resume.")
        else:
            self.write(MANIFEST, json.dumps(manifest).encode())

    def write(self, name: str, content: bytes) -> None:
        self.fs.pipe_file(f"{self.root}/.{name}", content)  # Parquet readers skip hidden files
        self.fs.mv(f"{self.root}/.{name}", f"{self.root}/{name}")

    def write_part(self, name: str, table: pyarrow.Table, errors: list[str]) -> None:
        if errors:
            self.write(f"_{name}.errors", json.dumps(errors).encode())
        sink = pyarrow.BufferOutputStream()
        pyarrow.parquet.write_table(table, sink)
        self.write(name, sink.getvalue().to_pybytes())

    def errors_of(self, name: str) -> list[str]:
        file = f"_{name}.errors"
        return json.loads(self.fs.cat_file(f"{self.root}/{file}")) if file in self.names else []


def run_job(
    client: Client,
    job: Job,
    documents: Iterable[Document],
    output: Output,
    on_error: Callable[[InputError], None],
) -> None:
    """Parts are cut the same way on every run, so those that exist need not be done again."""
    running = as_completed()
    names: dict[Any, str] = {}

    def report(errors: list[str]) -> None:
        for message in errors:
            on_error(InputError(message))

    def finish_one() -> None:
        future = next(running)
        table, errors = future.result()
        output.write_part(names.pop(future.key), table, errors)
        report(errors)

    number = -1
    for number, group in enumerate(minibatch(batches(documents), BATCHES_PER_PART)):
        name = _part_name(number)
        if name in output.names:
            report(output.errors_of(name))
            continue
        while len(names) >= 2 * max(1, sum(client.nthreads().values())):
            finish_one()
        part = [pack(document) for batch in group for document in batch]
        future = client.submit(partial(extract_part, job, part), key=f"part-{uuid4()}", retries=1)
        names[future.key] = name
        running.add(future)
    while names:
        finish_one()
    if number < 0:
        output.write_part(_part_name(0), to_table([]), [])
    output.write(DONE, b"")


def _part_name(number: int) -> str:
    return f"part-{number:08}.parquet"
