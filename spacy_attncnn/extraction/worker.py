"""What a Dask worker does: load the pipeline once, and turn documents into a table of rows."""

import hashlib
import warnings
from collections.abc import Iterable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pyarrow
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from .. import bundled
from ..errors import InputError
from ..files import pipeline_folder
from ..formats.record import Entity
from ..formats.source import visible_files
from ..pipeline.loading import load_pipeline
from .inputs import Document
from .outputs import all_rows
from .rows import to_table
from .run import annotate
from .summary import Summary

Packed = tuple[str, str | bytes, list[Entity] | None]
_one_at_a_time = Lock()  # a memory zone belongs to the whole pipeline, not to a thread


@dataclass(frozen=True)
class Job:
    model: str
    digest: str
    threshold: float | None = None
    gpu_id: int = -1

    @classmethod
    def of(cls, model: str, threshold: float | None = None, gpu_id: int = -1) -> "Job":
        name = str(Path(model).resolve()) if Path(model, "config.cfg").exists() else model
        return cls(name, model_digest(model), threshold, gpu_id)


class Outcome(NamedTuple):
    """What became of a part's documents, apart from their rows."""

    counts: tuple[int, ...]
    """The fields of a Summary."""
    errors: list[str]
    warnings: list[str]


def digest(files: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in files:
        # Reading reports a file that cannot be opened.
        with suppress(OSError), path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def model_digest(model: str) -> str:
    return digest([*visible_files(pipeline_folder(model)), bundled.FOLDER / "cfg"])


def pack(document: Document) -> Packed:
    """A pickled Doc would take its whole vocabulary along."""
    id, content, entities = document
    return id, content.to_bytes() if isinstance(content, Doc) else content, entities


def extract_part(job: Job, part: list[Packed]) -> tuple[pyarrow.Table, Outcome]:
    with _one_at_a_time:
        return copy_context().run(_extract_part, job, part)  # the caller keeps its own backend


def _extract_part(job: Job, part: list[Packed]) -> tuple[pyarrow.Table, Outcome]:
    errors: list[InputError] = []
    summary = Summary()
    with warnings.catch_warnings(record=True) as caught:
        # Thinc keeps its backend in a context variable, and each task starts in a new context.
        if job.gpu_id < 0:
            spacy.require_cpu()
        nlp = _pipeline(job)
        if job.gpu_id >= 0:
            spacy.require_gpu(job.gpu_id)
        documents = [
            Document(id, Doc(nlp.vocab).from_bytes(data) if isinstance(data, bytes) else data, own)
            for id, data, own in part
        ]
        rows = all_rows(annotate(nlp, documents, errors.append, summary))
        table = pyarrow.concat_tables([to_table([]), *map(to_table, minibatch(rows, 20_000))])
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    return table, Outcome(astuple(summary), [str(error) for error in errors], notes)


@lru_cache(maxsize=2)
def _pipeline(job: Job) -> Language:
    if model_digest(job.model) != job.digest:
        raise InputError(f"A worker's copy of {job.model} differs from the one that was asked for.")
    return load_pipeline(job.model, threshold=job.threshold, gpu_id=job.gpu_id)
