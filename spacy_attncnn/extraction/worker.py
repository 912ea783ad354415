"""What a Dask worker does: load the pipeline once, and turn documents into a table of rows."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import pyarrow
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..files import BUNDLED, pipeline_folder
from ..formats.source import visible_files
from ..pipeline.loading import load_pipeline
from .inputs import Document
from .outputs import all_rows
from .rows import to_table
from .run import annotate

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


def digest(files: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def model_digest(model: str) -> str:
    return digest([*visible_files(pipeline_folder(model)), BUNDLED / "cfg"])


def pack(document: Document) -> tuple[str, str | bytes]:
    """A pickled Doc would take its whole vocabulary along."""
    content = document.content
    return document.id, content.to_bytes() if isinstance(content, Doc) else content


def extract_part(job: Job, part: list[tuple[str, str | bytes]]) -> tuple[pyarrow.Table, list[str]]:
    """The rows, and a message for each document that failed."""
    errors: list[InputError] = []
    with _one_at_a_time:
        nlp = _pipeline(job)
        documents = [
            Document(id, Doc(nlp.vocab).from_bytes(data) if isinstance(data, bytes) else data)
            for id, data in part
        ]
        rows = list(all_rows(annotate(nlp, documents, errors.append)))
    return to_table(rows), [str(error) for error in errors]


@lru_cache(maxsize=2)
def _pipeline(job: Job) -> Language:
    if model_digest(job.model) != job.digest:
        raise InputError(f"A worker's copy of {job.model} differs from the one that was asked for.")
    return load_pipeline(job.model, threshold=job.threshold, gpu_id=job.gpu_id)
