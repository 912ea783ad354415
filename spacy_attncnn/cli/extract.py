"""`extract`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from typer import Argument, Exit, Option

from ..errors import InputError, needs_extra
from ..extraction.inputs import FORMATS, Document, Reader
from ..extraction.outputs import all_rows, writer_for
from ..extraction.rows import Row
from ..extraction.run import annotate
from ..files import atomic, check_distinct
from ..pipeline.loading import DEFAULT_MODEL, load_pipeline
from .terminal import GpuId, Threshold, print_table, warn


def extract(
    inputs: Annotated[
        list[Path] | None, Argument(help="Files or folders; - or nothing for standard input.")
    ] = None,
    model: Annotated[str, Option(help="A pipeline's folder or package name.")] = DEFAULT_MODEL,
    output: Annotated[
        str | None, Option("--output", "-o", help=".jsonl .csv .parquet .graphml .spacy or .html")
    ] = None,
    format: Annotated[str | None, Option(help=f"Of the inputs: {', '.join(FORMATS)}.")] = None,
    text_field: Annotated[str, Option(help="The field or column with the text.")] = "text",
    id_field: Annotated[str, Option(help="The field or column with the id.")] = "id",
    threshold: Threshold = None,
    workers: Annotated[int | None, Option(min=1, help="Start a local Dask cluster.")] = None,
    scheduler: Annotated[str | None, Option(help="Join the Dask cluster at this address.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Extract relations from text. A bad record is named and skipped, and the exit status is 1."""
    failures = 0

    def on_error(error: InputError) -> None:
        nonlocal failures
        failures += 1
        warn(f"Skipped {error}")

    if not inputs and sys.stdin.isatty():
        raise InputError("Name a file or folder to read, or pipe text in.")
    inputs = inputs or [Path("-")]
    reader = Reader(on_error, format, text_field, id_field)
    files = reader.files(inputs, lambda path: warn(f"Note: left out {path}, of an unknown kind."))
    if workers or scheduler:
        if (workers and scheduler) or not output or Path(output).suffix not in ("", ".parquet"):
            raise InputError("Pass one of --workers and --scheduler, and -o FOLDER for Parquet.")
        if any(Path(output).resolve().is_relative_to(path.resolve()) for path in inputs):
            raise InputError(f"The output {output} is inside an input. Choose another name.")
        with needs_extra("dask", "A cluster"):
            from ..extraction import cluster
        job = cluster.Job.of(model, threshold, gpu_id)
        folder = cluster.Output(output, job, reader, files)
        with cluster.connect(workers, scheduler) as client:
            cluster.run_job(client, job, _progress(reader.read(files, Vocab())), folder, on_error)
    elif output:
        write = writer_for(Path(output))
        check_distinct(Path(output), files)
        nlp = load_pipeline(model, threshold=threshold, gpu_id=gpu_id)
        with atomic(Path(output)) as path:
            documents = _progress(reader.read(files, nlp.vocab))
            write(_unless_all_fail(annotate(nlp, documents, on_error), lambda: failures), path)
    else:
        nlp = load_pipeline(model, threshold=threshold, gpu_id=gpu_id)
        _print_rows(all_rows(annotate(nlp, reader.read(files, nlp.vocab), on_error)))
    if failures:
        warn(f"{failures:,} records or files could not be read. The output has all the others.")
        raise Exit(1)


def _unless_all_fail(docs: Iterable[Doc], failures: Callable[[], int]) -> Iterator[Doc]:
    """An earlier output must not give way to an empty one because of a wrong option."""
    any_read = False
    for doc in docs:
        any_read = True
        yield doc
    if failures() and not any_read:
        raise InputError("No document could be read, so nothing was written.")


def _progress(documents: Iterable[Document]) -> Iterator[Document]:
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.completed:,} documents"), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        yield from progress.track(documents)


def _print_rows(rows: Iterable[Row]) -> None:
    columns, any_found = ("doc_id", "head", "label", "tail"), False
    for page in minibatch(rows, 500):
        cells = ((*(row[key] for key in columns), f"{row['score']:.2f}") for row in page)
        print_table(["Document", "Head", "Relation", "Tail", "Score"], cells)
        any_found = True
    if not any_found:
        warn("No relations found.")
