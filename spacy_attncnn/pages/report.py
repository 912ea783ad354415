"""The reports of `evaluate` and `evaluate-questions`."""

from collections import Counter
from typing import Any

from ..training.evaluation import Evaluation
from .html import Page, fill
from .page import relation_view

WORST = 30
NONE, REVERSED = "(none)", "(reversed)"


def render_report(evaluations: dict[str, Evaluation]) -> Page:
    sections = {name: _section(evaluation) for name, evaluation in evaluations.items()}
    return fill("report.html", title="Relation scores", sections=sections)


def render_question_report(comparison: dict[str, Any]) -> Page:
    results = comparison["results"].items()
    curves = {key: {name: r[key] for name, r in results} for key in ("precision_recall", "roc")}
    return fill("questions.html", title="Question models", **comparison, **curves)


def confusions(evaluation: Evaluation) -> Counter[tuple[str, str]]:
    """How often each gold label met each predicted one."""
    counts: Counter[tuple[str, str]] = Counter()
    for gold, predicted in evaluation.passed(evaluation.threshold):
        counts.update((label, label) for _, label, _ in gold.keys() & predicted.keys())
    for _, wanted, found in evaluation.mistakes():
        if wanted and found and wanted.label == found.label:
            counts[wanted.label, REVERSED] += 1
        else:
            counts[wanted.label if wanted else NONE, found.label if found else NONE] += 1
    return counts


def _section(evaluation: Evaluation) -> dict[str, Any]:
    scores, mistakes = evaluation.scores(), evaluation.mistakes()
    labels, counts = list(scores["rel_per_type"]), confusions(evaluation)
    wrong = [mistake for mistake in mistakes if mistake.predicted][:WORST]
    missed = [mistake for mistake in mistakes if not mistake.predicted][: WORST // 3]
    return {
        "scores": scores,
        "threshold": evaluation.threshold,
        "rows": [*labels, NONE],
        "columns": [*labels, NONE, REVERSED],
        "confusions": counts,
        "totals": Counter(gold for gold, _ in counts.elements()),
        "curve": [(s.recall, s.precision) for s in evaluation.curve().values() if s.tp + s.fp],
        "errors": [m.to_json() | {"view": relation_view(m.relation)} for m in wrong + missed],
    }
