"""`extract`."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from spacy.util import minibatch
from spacy.vocab import Vocab
from typer import Argument, Exit, Option

from ..errors import InputError, needs_extra
from ..extraction.cleaning import Cleaned
from ..extraction.inputs import FORMATS, Document, Reader
from ..extraction.outputs import WHOLE_DOCS, all_rows, writer_for
from ..extraction.rows import Row
from ..extraction.run import annotate
from ..extraction.summary import Summary
from ..files import atomic, check_distinct, file_system, local_input, local_path, store_errors
from ..pipeline.loading import DEFAULT_MODEL, load_pipeline
from .terminal import Encoding, GpuId, Threshold, print_table, skip, warn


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
    id_field: Annotated[str | None, Option(help="The one with the id, if not `id`.")] = None,
    encoding: Encoding = "utf-8",
    find_entities: Annotated[
        bool,
        Option("--find-entities", help="Ignore the entities that JSON or Parquet records list."),
    ] = False,
    threshold: Threshold = None,
    workers: Annotated[int | None, Option(min=1, help="Start a local Dask cluster.")] = None,
    scheduler: Annotated[str | None, Option(help="Join the Dask cluster at this address.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Extract relations from text. A bad record is named and skipped, and the exit status is 1."""
    summary = Summary()
    on_error = partial(skip, summary)

    def leave_out(path: Path) -> None:
        summary.left_out += 1
        warn(f"Note: left out {path}, of an unknown kind.")

    if not inputs and sys.stdin.isatty():
        raise InputError("Name a file or folder to read, or pipe text in.")
    inputs = inputs or [Path("-")]
    reader = Reader(on_error, format, text_field, id_field, encoding, not find_entities)
    files = reader.files(inputs, leave_out)
    if not files:
        raise InputError("Found no file to read. For files with other suffixes, pass --format.")
    if workers or scheduler:
        if (workers and scheduler) or not output or not _names_folder(output):
            raise InputError("Pass one of --workers and --scheduler, and -o FOLDER for Parquet.")
        local = local_path(output)
        if local and any(local.resolve().is_relative_to(local_input(p).resolve()) for p in inputs):
            raise InputError(f"The output {output} is inside an input. Choose another name.")
        with needs_extra("dask", "A cluster"):
            from ..extraction import cluster
        job = cluster.Job.of(model, threshold, gpu_id)
        folder = cluster.Folder(output, job, reader, files)
        documents = _unless_none(reader.read(files, Vocab()), summary, output)
        with cluster.connect(workers, scheduler) as client:
            folder.begin()
            cluster.run_job(client, job, _progress(documents), folder, on_error, summary)
        folder.finish(summary)
    elif output:
        write = writer_for(Path(output))
        check_distinct(output, files)
        nlp = load_pipeline(model, threshold=threshold, gpu_id=gpu_id)
        with atomic(output) as path:
            whole = Path(output).suffix.lower() in WHOLE_DOCS
            documents = _progress(reader.read(files, nlp.vocab))
            docs = annotate(nlp, documents, on_error, summary, whole=whole)
            write(_unless_none(docs, summary, output), path)
    else:
        nlp = load_pipeline(model, threshold=threshold, gpu_id=gpu_id)
        _print_rows(all_rows(annotate(nlp, reader.read(files, nlp.vocab), on_error, summary)))
    sys.stdout.flush()
    warn(str(summary))
    if not summary.is_complete:
        raise Exit(1)


def _names_folder(output: str) -> bool:
    return Path(output).suffix.lower() in ("", ".parquet")


def _unless_none[Item](items: Iterator[Item], summary: Summary, output: str) -> Iterator[Item]:
    """An earlier output must not give way to an empty one because of a wrong option or input."""
    for first in items:
        return chain([first], items)
    fs, path = file_system(output)
    with store_errors(output):
        if summary.losses() or (fs.isfile(path) and fs.size(path)):
            losses = summary.losses() or "The inputs are empty."
            raise InputError(f"No document could be read, so nothing was written. {losses}")
    return items


def _progress(documents: Iterable[Document]) -> Iterator[Document]:
    console = Console(stderr=True)
    columns = BarColumn(), TextColumn("{task.completed:,} documents"), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        yield from progress.track(documents)


def _print_rows(rows: Iterable[Row]) -> None:
    columns = "head", "label", "tail"
    for page in minibatch(rows, 500):
        cells = (
            (row["doc_id"], *(Cleaned(row[key]).text for key in columns), f"{row['score']:.2f}")
            for row in page
        )
        print_table(["Document", "Head", "Relation", "Tail", "Score"], cells)
