"""What training needs besides the model: the scheme that a corpus implies, and the loss."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from spacy.training import Example
from thinc.api import torch2xp

from ..errors import InputError
from ..models.batches import Candidates
from ..models.tokens import Tokens
from ..nn import objective
from ..relations import offsets
from . import checks
from .gold import Targets, align_gold, type_names
from .scheme import Scheme


def study(
    scheme: Scheme, examples: Sequence[Example], tokens: Tokens, candidates: Candidates
) -> tuple[Scheme, list[str]]:
    """The scheme with all that the training data shows, and warnings about that data."""
    gold = align_gold(examples, tokens, candidates)
    scheme = gold.teach(scheme, candidates, type_names(tokens, candidates))
    if not scheme.signatures and (gold.labels or not scheme.labels):
        raise InputError(
            "The training data has no gold relation between two candidate entities. Make it "
            "with `attncnn convert` or set_relations(), and check it with `attncnn debug`."
        )
    # Behind a frozen NER, a gold type stands for the one that it is most often found as.
    rising = reversed(Counter(_retyped(examples)).most_common())
    aliases = {a: b for (a, b), _ in rising if a not in scheme.types and b in scheme.types}
    warnings = [checks.NO_NEGATIVES] * (bool(gold.facts) and not gold.has_negatives)
    if unused := sorted(frozenset().union(*gold.partial).difference(scheme.labels)):
        warnings.append(f"No relation has these annotated labels: {', '.join(unused)}.")
    return scheme.extended(aliases=aliases), warnings


def _retyped(examples: Iterable[Example]) -> Iterator[tuple[str, str]]:
    """The gold type and the found type of each entity that the pipeline finds under another."""
    for example in examples:
        if found := {offsets(entity): entity.label_ for entity in example.predicted.ents}:
            for entity in example.reference.ents:
                if found.get(offsets(entity), entity.label_) != entity.label_:
                    yield entity.label_, found[offsets(entity)]


def loss_and_gradient(
    logits: Any, targets: Targets, allowed: np.ndarray, **settings: Any
) -> tuple[float, Any]:
    """`allowed` is (pairs, classes): the classes that fit each pair's types.

    `logits` may hold several passes over the pairs. `settings` are those of `objective.loss`.
    """
    trained = targets.known & allowed
    used = trained[:, 1:].any(1)
    if not used.any():
        return 0.0, logits * 0
    tensor = torch.from_dlpack(logits).requires_grad_()  # on the device that the logits are on
    used_pairs, probabilities, trained_classes = (
        torch.as_tensor(array, device=tensor.device)
        for array in (used, targets.probabilities[used], trained[used])
    )
    passes = tensor.unflatten(0, (-1, len(used)))[:, used_pairs]
    loss = objective.loss(passes, probabilities, trained_classes, **settings)
    return loss.item(), torch2xp(torch.autograd.grad(loss, tensor)[0])
