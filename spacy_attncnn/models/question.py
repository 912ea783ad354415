"""The registered architectures for spaCy's `textcat` and `textcat_multilabel`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy import registry
from spacy.tokens import Doc
from thinc.api import Model, torch2xp
from thinc.types import Floats2d

from ..errors import InputError
from ..nn.question_cnn import QuestionCNN
from . import preparation
from .lexicon import indexing, make_lexicon, word_ids
from .shim import NetworkShim, get_shim
from .tokens import Tokens

MAX_VECTORS = 100_000


class Preparation(NamedTuple):
    mask_entities: bool
    correct_spelling: bool


@registry.architectures("attncnn.ParallelCNN.v1")
def build_parallel_cnn(
    exclusive_classes: bool = False,
    vectors: str | None = None,
    windows: Sequence[int] = (1, 2, 3, 4),
    filters: int = 128,
    hidden_width: int = 256,
    spelling_width: int = 64,
    mask_entities: bool = False,
    correct_spelling: bool = False,
) -> Model[list[Doc], Floats2d]:
    return _build(**locals(), in_series=False)


@registry.architectures("attncnn.DeepCNN.v1")
def build_deep_cnn(
    exclusive_classes: bool = False,
    vectors: str | None = None,
    windows: Sequence[int] = (3, 3),
    filters: int = 256,
    hidden_width: int = 256,
    spelling_width: int = 64,
    mask_entities: bool = False,
    correct_spelling: bool = False,
) -> Model[list[Doc], Floats2d]:
    return _build(**locals(), in_series=True)


def read_questions(
    network: QuestionCNN, docs: Sequence[Doc], prepare: Preparation
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The ids of the questions' distinct words, which word each token is, and each one's length."""
    tokens = Tokens(docs)
    chosen = np.arange(len(tokens.table))
    if prepare.correct_spelling and len(chosen):
        preparation.correct_spelling(tokens, network.words)
    if prepare.mask_entities:
        chosen = preparation.mask_entities(tokens)
    lengths = np.diff(chosen.searchsorted(tokens.bounds))
    ids, of_token = indexing.distinct_rows(
        word_ids(network.words, tokens, spell_known=True), chosen
    )
    to_device = partial(torch.as_tensor, device=network.words.table.device)
    return to_device(ids), to_device(of_token), to_device(lengths)


def _build(
    *,
    exclusive_classes: bool,
    vectors: str | None,
    mask_entities: bool,
    correct_spelling: bool,
    **shape: Any,
) -> Model[list[Doc], Floats2d]:
    if min(*shape["windows"], shape["filters"], shape["hidden_width"]) < 1 or not shape["windows"]:
        raise InputError(f"The model needs a window, and sizes of 1 or more, got {shape}.")
    # The preparation is not in `attrs`, since loading would overwrite what the config says.
    return Model(
        "question_cnn",
        partial(_forward, Preparation(mask_entities, correct_spelling)),
        init=partial(_initialize, vectors, shape),
        dims={"nO": None},
        shims=[NetworkShim(QuestionCNN)],
        attrs={"multi_label": not exclusive_classes, "dropout_rate": 0.0},
    )


def _initialize(
    vectors: str | None, shape: dict[str, Any], model: Model, X: Any = None, Y: Any = None
) -> None:
    if Y is not None:
        model.set_dim("nO", Y.shape[1], force=True)
    lexicon = make_lexicon(vectors, MAX_VECTORS)
    network = get_shim(model).build(**shape, **lexicon.sizes, classes=model.get_dim("nO"))
    lexicon.fill(network.words)
    if model.attrs["multi_label"]:  # start from "one of the labels", not from half of them
        network.output.bias.data -= np.log(model.get_dim("nO"))


def _forward(
    prepare: Preparation, model: Model, docs: list[Doc], is_train: bool
) -> tuple[Floats2d, Callable]:
    shim = get_shim(model)
    if not shim.cfg:
        raise InputError("The question model is not trained. Train it with `spacy train`.")
    inputs = read_questions(shim.network, docs, prepare)
    logits = shim.network(*inputs, model.attrs["dropout_rate"]) if is_train else shim.run(*inputs)
    scores = logits.sigmoid() if model.attrs["multi_label"] else logits.softmax(1)

    def backprop(d_scores: Floats2d) -> list[Doc]:
        # spaCy sends scores minus truths. Given straight to the logits, that is cross-entropy.
        logits.backward(torch.from_dlpack(d_scores).to(logits.device))
        return []

    return torch2xp(scores.detach()), backprop
