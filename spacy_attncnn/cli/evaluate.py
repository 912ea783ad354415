"""`evaluate` and `tune`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import InputError
from ..files import atomic, check_distinct
from ..models.saving import write_threshold
from ..pages.report import render_report
from ..pipeline.loading import entity_finders, extractor_of, extractors_of, load_any, load_pipeline
from ..training import evaluation
from ..training.corpus import corpus_files, read_gold, uses_span_group
from .terminal import Corpus, GpuId, Model, Threshold, percent, print_table, say


def evaluate(
    model: Model,
    data: Corpus,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the scores and all errors as JSON.")
    ] = None,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    answers: Annotated[Path | None, Option(help="Write answers for SemEval's scorer.")] = None,
    threshold: Threshold = None,
    errors: Annotated[int, Option(min=0, help="How many errors to print.")] = 10,
    gpu_id: GpuId = -1,
) -> None:
    """Score a pipeline with gold entities and, if it finds its own, end to end."""
    for path in output, report, answers:
        check_distinct(path, corpus_files(data))
    nlp = load_pipeline(model, threshold=threshold, gpu_id=gpu_id)
    golds = read_gold(data, nlp.vocab, group=uses_span_group(nlp))
    given = evaluation.evaluate(nlp, golds)
    runs = {"With gold entities": given}
    metrics = _metrics(given)
    if entity_finders(nlp):
        found = runs["End to end"] = evaluation.evaluate(nlp, golds, end_to_end=True)
        metrics["end_to_end"] = {"ents_f": found.entity_f(), **_metrics(found)}
    for name, run in runs.items():
        _print_scores(name, run)
    if mistakes := metrics["errors"][:errors]:
        rows = ((m["doc_id"], _fact(m["gold"]), _fact(m["predicted"]), m["text"]) for m in mistakes)
        title = f"Errors with gold entities: the worst {len(mistakes)} of {len(metrics['errors'])}"
        print_table(["Text", "Gold", "Predicted", "Context"], rows, title)
    for path, content in (
        (output, lambda: json.dumps(metrics, indent=1, ensure_ascii=False)),
        (report, lambda: render_report(runs)),
        (answers, given.semeval_answers),
    ):
        if path:
            with atomic(path) as scratch:
                scratch.write_text(content(), encoding="utf-8", newline="\n")


def _metrics(run: evaluation.Evaluation) -> dict[str, Any]:
    errors = [mistake.to_json() for mistake in run.mistakes()]
    return {**run.scores(), "threshold": run.threshold, "errors": errors}


def _fact(fact: dict[str, str] | None) -> str:
    return " → ".join(fact.values()) if fact else "-"


def _print_scores(name: str, run: evaluation.Evaluation) -> None:
    scores = run.scores()
    rows = [
        (label, *(percent(score[key]) for key in "prf"), score["support"])
        for label, score in scores["rel_per_type"].items()
    ]
    rows += [
        ("Micro", *(percent(scores[f"rel_micro_{key}"]) for key in "prf"), ""),
        ("Macro", "", "", percent(scores["rel_macro_f"]), ""),
        ("Macro, undirected", "", "", percent(scores["rel_macro_f_undirected"]), ""),
    ]
    print_table(["Label", "P", "R", "F1", "Gold"], rows, f"{name}, at threshold {run.threshold}")


def tune(
    model: Annotated[Path, Argument(exists=True, file_okay=False, help="A pipeline's folder.")],
    dev: Corpus,
    end_to_end: Annotated[
        bool | None, Option(help="Use the entities that it finds. The default if it finds any.")
    ] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Find the threshold with the best micro-F1 on dev data, and save it in the pipeline."""
    nlp = load_any(str(model), gpu_id)
    if not extractors_of(nlp):
        raise InputError(f"{model} has no relation component to tune.")
    if end_to_end is None:
        end_to_end = bool(entity_finders(nlp))
    run = evaluation.evaluate(
        nlp, read_gold(dev, nlp.vocab, group=uses_span_group(nlp)), end_to_end=end_to_end
    )
    best = run.best_threshold()
    rows = (
        (threshold, *map(percent, (score.precision, score.recall, score.fscore)))
        for threshold, score in run.curve().items()
    )
    title = "End to end" if end_to_end else "With gold entities"
    print_table(["Threshold", "P", "R", "F1"], rows, title)
    write_threshold(model / extractor_of(nlp).name, best)
    say(f"Saved the threshold {best} in {model / 'config.cfg'}.")
