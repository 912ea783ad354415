"""`convert-questions`, `evaluate-questions` and `ask`."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

from spacy.vocab import Vocab
from typer import Argument, Exit, Option

from ..errors import InputError, needs_extra
from ..extraction.cleaning import Cleaned
from ..extraction.summary import Summary
from ..files import atomic, check_distinct
from ..formats.source import fault_in
from ..pages.report import render_question_report
from ..pipeline.loading import load_any
from ..questions import answer as answers
from ..questions.data import MAX_QUESTION, common_labels, read_all, to_docs
from ..training.corpus import corpus_files, read_docs
from .convert import blank, write_corpus
from .terminal import (
    Corpus,
    DevOutput,
    DevSize,
    Encoding,
    GpuId,
    Lang,
    Output,
    percent,
    print_notes,
    print_table,
    say,
    skip,
    warn,
)


def convert_questions(
    inputs: Annotated[
        list[Path], Argument(exists=True, dir_okay=False, help="Labelled questions.")
    ],
    output: Output,
    min_questions: Annotated[int, Option(min=1, help="Keep relations with this many.")] = 1,
    labels_from: Annotated[Path | None, Option(help="Keep this training set's relations.")] = None,
    lang: Lang = "en",
    dev: DevOutput = None,
    dev_size: DevSize = 0.2,
    encoding: Encoding = "utf-8",
) -> None:
    """Turn SimpleQuestions, WebQuestions, CSV or JSONL into a .spacy file."""
    for path in output, dev:
        check_distinct(path, [*inputs, *filter(None, [labels_from])])
    notes: Counter[str] = Counter()
    summary = Summary()
    questions = read_all(inputs, notes, encoding, partial(skip, summary))
    labels = common_labels(questions, min_questions)
    if labels_from:
        labels = sorted(next(read_docs(labels_from, Vocab())).cats)
    docs = list(to_docs(questions, labels, blank(lang), notes))
    print_notes(notes)
    for path, part in write_corpus(docs, inputs[0], output, dev, dev_size).items():
        say(f"Wrote {len(part):,} questions with {len(labels):,} relations to {path}.")
    _exit_if_skipped(summary)


def evaluate_questions(
    data: Corpus,
    model: Annotated[list[str], Option(help="A question model; give several to compare them.")],
    train: Annotated[Path | None, Option(help="Train linear SVCs on this, to compare.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write scores as JSON.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Score question models, beside linear SVCs."""
    with needs_extra("questions", "Scoring question models"):
        from ..questions.comparison import compare_models

    for path in output, report:
        check_distinct(path, corpus_files(data) + (corpus_files(train) if train else []))
    comparison = compare_models(
        {name: load_any(name, gpu_id) for name in model},
        list(read_docs(data, Vocab())),
        list(read_docs(train, Vocab())) if train else [],
    )
    scores = {
        name: {key: result[key] for key in ("micro_f", "macro_f")}
        for name, result in comparison["results"].items()
    }
    rows = ((name, *map(percent, score.values())) for name, score in scores.items())
    print_table(["Model", "Micro-F1", "Macro-F1"], rows)
    for path, text in (
        (output, json.dumps(scores, indent=1)),
        (report, render_question_report(comparison)),
    ):
        if path:
            with atomic(path) as scratch:
                scratch.write_text(text, encoding="utf-8")


def ask(
    facts: Annotated[str, Argument(help="The output of `extract`: a path or URL.")],
    question: Annotated[str, Argument(help="A question about one named entity.")],
    model: Annotated[str, Option(help="A question model.")],
    encoding: Encoding = "utf-8",
) -> None:
    """Answer a question from extracted facts, with the evidence."""
    if fault_in(question, MAX_QUESTION):
        raise InputError("The question is too long, or not in this terminal's encoding.")
    if not (question := Cleaned(question).text):
        raise InputError("The question is empty.")
    nlp = load_any(model)
    answers.categorizer_of(nlp)
    summary = Summary()
    rows = answers.read_facts(facts, encoding, partial(skip, summary))
    found = answers.answer(question, nlp(question).cats, rows)
    if not found:
        say("No answer in these facts.")
    for text, fact in found:
        say(text)
        say(f"  {fact['sentence']} ({fact['doc_id']}: {fact['label']}, {fact['score']:.2f})")
    _exit_if_skipped(summary)


def _exit_if_skipped(summary: Summary) -> None:
    if not summary.is_complete:
        warn(summary.losses())
        raise Exit(1)
