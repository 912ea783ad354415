"""Extraction on Dask: a DataFrame of texts, or a resumable job over files."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

import distributed
from distributed import Client, LocalCluster, as_completed
from spacy.util import minibatch

from ..errors import InputError, OnError
from ..pipeline.loading import DEFAULT_MODEL
from .folder import BATCHES_PER_PART, Folder, Part
from .inputs import Document, text_document
from .rows import to_table
from .run import batches
from .summary import Summary
from .worker import Job, Outcome, extract_part, pack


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
    if (dtype := texts[text_column].dtype).kind in "biufcmM":
        raise InputError(f"The column {text_column!r} holds {dtype}, and not text.")
    job = Job.of(model, threshold, gpu_id)
    meta = to_table([]).to_pandas()
    return texts.map_partitions(
        _extract_frame, job, text_column, id_column, meta=meta
    ).clear_divisions()


def _extract_frame(frame: Any, job: Job, text_column: str, id_column: str | None) -> Any:
    frame = frame[frame[text_column].notna()]
    ids = frame[id_column] if id_column else frame.index
    part, errors = [], []
    for id, text in zip(ids, frame[text_column], strict=True):
        try:
            part.append(pack(text_document(id, text)))
        except InputError as error:
            errors.append(f"{id}: {error}")
    table, outcome = extract_part(job, part)
    for message in *(f"Skipped {error}" for error in errors + outcome.errors), *outcome.warnings:
        distributed.warn(message)  # this reaches the client, also from another machine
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


def run_job(
    client: Client,
    job: Job,
    documents: Iterable[Document],
    folder: Folder,
    on_error: OnError,
    summary: Summary,
) -> None:
    """Parts are cut the same way on every run, so those that exist need not be done again."""
    running = as_completed()
    parts: dict[Any, Part] = {}

    def report(outcome: Outcome) -> None:
        summary.add(outcome.counts)
        for message in outcome.errors:
            on_error(InputError(message))
        for message in outcome.warnings:
            warnings.warn(message, stacklevel=1)

    def finish_one() -> None:
        future = next(running)
        table, outcome = future.result()
        folder.write_part(parts.pop(future.key), table, outcome)
        report(outcome)

    for number, group in enumerate(minibatch(batches(documents), BATCHES_PER_PART)):
        packed = [pack(document) for batch in group for document in batch]
        part = Part.of(number, packed)
        if outcome := folder.outcome_of(part):
            report(outcome)
            continue
        while len(parts) >= 2 * max(1, sum(client.nthreads().values())):
            finish_one()
        future = client.submit(partial(extract_part, job, packed), key=f"part-{uuid4()}", retries=1)
        parts[future.key] = part
        running.add(future)
    while parts:
        finish_one()
