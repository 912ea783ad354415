"""Score question models beside linear SVCs, with the thesis's curves and filter phrases."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..models.question import Preparation, read_questions
from ..models.shim import get_shim
from ..nn.question_cnn import QuestionCNN
from .answer import categorizer_of

CURVE_POINTS = 200
PHRASE_QUESTIONS, PHRASES = 5000, 4


def truths(docs: Iterable[Doc], labels: Sequence[str]) -> np.ndarray:
    return np.array([[doc.cats.get(label, 0.0) for label in labels] for doc in docs])


def network_of(nlp: Language) -> QuestionCNN | None:
    model = categorizer_of(nlp).model
    return get_shim(model).network if model.name == "question_cnn" else None


def score(gold: np.ndarray, scores: np.ndarray, threshold: float) -> dict[str, Any]:
    """A question gets its best label, and every other label that passes the threshold."""
    chosen = scores >= threshold
    chosen[np.arange(len(scores)), scores.argmax(1)] = True
    present = np.flatnonzero(gold.any(0))
    precision, recall, _ = metrics.precision_recall_curve(gold.ravel(), scores.ravel())
    false_rate, true_rate, _ = metrics.roc_curve(gold.ravel(), scores.ravel())
    return {
        "micro_f": metrics.f1_score(gold, chosen, average="micro"),
        "macro_f": metrics.f1_score(gold, chosen, average="macro", labels=present, zero_division=0),
        "precision_recall": _thinned(recall[::-1], precision[::-1]),
        "roc": _thinned(false_rate, true_rate),
    }


def svc_scores(
    train: Sequence[Doc], test: Sequence[Doc], labels: Sequence[str], network: QuestionCNN | None
) -> dict[str, np.ndarray]:
    """Decision values of one-against-the-rest SVCs. The word vectors are the network's own."""
    tfidf = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    features = {
        "SVC, TF-IDF": (
            tfidf.fit_transform(doc.text for doc in train),
            tfidf.transform(doc.text for doc in test),
        )
    }
    if network is not None and network.words.table.shape[1]:
        features["SVC, mean vectors"] = _mean_vectors(network, train), _mean_vectors(network, test)
    gold = truths(train, labels)
    return {
        name: OneVsRestClassifier(LinearSVC(dual=True, random_state=0))
        .fit(known, gold)
        .decision_function(unknown)
        for name, (known, unknown) in features.items()
    }


def coverage(gold: np.ndarray) -> list[tuple[int, float]]:
    """The share of questions that keep a label, as the commonest relations are kept."""
    ranked = gold[:, np.argsort(-gold.sum(0))] > 0
    return list(enumerate([0.0, *np.logical_or.accumulate(ranked, 1).mean(0).tolist()]))


def filter_phrases(network: QuestionCNN, docs: Sequence[Doc]) -> list[list[str]]:
    """For each filter that is pooled, the distinct phrases that give it its highest values."""
    docs = docs[:PHRASE_QUESTIONS]
    places = [(doc, i) for doc in docs for i in range(len(doc))]
    with torch.inference_mode():
        values = network.features(*read_questions(network, docs, Preparation(False, False)))
        best = values.topk(min(50, len(places)), dim=0).indices.T.tolist()
    phrases = []
    for tokens, (before, after) in zip(best, network.fields(), strict=True):
        spans = (
            doc[max(i - before, 0) : i + after + 1] for doc, i in map(places.__getitem__, tokens)
        )
        phrases.append(list(dict.fromkeys(span.text.lower() for span in spans))[:PHRASES])
    return phrases


def compare_models(
    models: dict[str, Language], test: Sequence[Doc], train: Sequence[Doc]
) -> dict[str, Any]:
    """Without `train` there are no SVCs, and the coverage curve is the test set's."""
    labels = sorted({label for doc in (*test, *train) for label in doc.cats})
    if len(labels) < 2:
        raise InputError("The data has under two labels. Make it with `attncnn convert-questions`.")
    gold = truths(test, labels)
    results, phrases = {}, {}
    for name, nlp in models.items():
        scores = truths(nlp.pipe(doc.text for doc in test), labels)
        results[name] = score(gold, scores, categorizer_of(nlp).cfg.get("threshold") or 1.0)
        if network := network_of(nlp):
            phrases[name] = filter_phrases(network, test)
    if train:
        for name, scores in svc_scores(train, test, labels, network).items():
            results[name] = score(gold, scores, 0.0)
    curve = coverage(truths(train, labels) if train else gold)
    return {"results": results, "coverage": curve, "phrases": phrases}


def _mean_vectors(network: QuestionCNN, docs: Sequence[Doc]) -> np.ndarray:
    ids, of_token, lengths = read_questions(network, docs, Preparation(False, False))
    vectors, starts = network.words.static(ids[:, 0]), lengths.cumsum(0) - lengths
    means = torch.nn.functional.embedding_bag(of_token, vectors, starts)
    return torch.nn.functional.normalize(means).cpu().numpy()


def _thinned(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
    """Points at even steps along the curve."""
    along = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + np.abs(np.diff(y, prepend=y[0])))
    kept = np.unique(along.searchsorted(np.linspace(0, along[-1], CURVE_POINTS)))
    return list(zip(x[kept].tolist(), y[kept].tolist(), strict=True))
