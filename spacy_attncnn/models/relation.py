"""The registered architecture of the relation component: the Attention-CNN under Thinc."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy import registry
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, Model
from thinc.types import Floats2d

from ..errors import InputError
from ..lazy import LazyModule
from ..nn.attention_cnn import AttentionCNN, Design
from ..nn.inputs import Layout, Words, to_device
from .batches import Candidates, Chunk, make_chunks
from .context import context_width, encode
from .lexicon import Lexicon
from .shim import NetworkShim, get_shim, guard_threads
from .tokens import Tokens

compiled = LazyModule("..nn.compiled", __package__)


class Inputs(NamedTuple):
    tokens: Tokens
    candidates: Candidates
    types: np.ndarray
    """(entities,) rows of the type embedding"""
    dropout: float = 0.0
    entity_dropout: float = 0.0
    passes: int = 1
    """how many times to score each pair in training, each with its own dropout"""


Scored = Iterator[tuple[Chunk, np.ndarray, np.ndarray]]
"""What prediction gives: chunk by chunk, logits and attention. Training gives only logits."""


@registry.architectures("attncnn.AttentionCNN.v1")
def build_attention_cnn(
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    spelling_width: int = 32,
    pos_width: int = 16,
    position_width: int = 16,
    type_width: int = 16,
    encoder_width: int = 128,
    encoder_depth: int = 1,
    filters: int = 128,
    attention_width: int = 32,
    hidden_width: int = 128,
    margin: int = 8,
    pair_features: bool = True,
    entity_product: bool = True,
    lexical_features: bool = False,
    learn_rate_scale: float = 1.0,
) -> Model[Inputs, Any]:
    settings = locals()
    design = Design(**{name: settings[name] for name in Design.__dataclass_fields__})
    if min(asdict(design).values()) < 0 or not (filters and hidden_width):
        raise InputError(f"No size may be negative, nor filters or hidden_width 0, got {design}.")
    return Model(
        "attention_cnn",
        _forward,
        layers=[] if tok2vec is None else [tok2vec],
        refs={"tok2vec": tok2vec},
        shims=[NetworkShim(_make_network, learn_rate_scale)],
        attrs={"design": asdict(design)},
    )


def build_network(
    model: Model, lexicon: Lexicon, docs: Sequence[Doc], *, types: int, classes: int
) -> AttentionCNN:
    """Give the model new weights."""
    width = 0
    for tok2vec in model.layers:
        tok2vec.initialize(X=list(docs))
        width = context_width(tok2vec, docs)
    design = model.attrs["design"]
    if not (width or lexicon.data.shape[1] or design["spelling_width"]):
        raise InputError("The model has no word input: set vectors, spelling_width or tok2vec.")
    network = get_shim(model).build(
        design=design, **lexicon.sizes, context_width=width, types=types, classes=classes
    )
    lexicon.fill(network.words)
    return network


def _make_network(design: dict[str, Any], **sizes: int) -> AttentionCNN:
    return AttentionCNN(Design(**design), **sizes)


def _forward(model: Model, inputs: Inputs, is_train: bool) -> tuple[Any, Callable]:
    shim, tokens = get_shim(model), inputs.tokens
    spans, _, _, pairs = inputs.candidates
    context, backprop_context = encode(model, tokens, spans[pairs[:, 0], 0], is_train)
    chunks = make_chunks(shim.network, tokens, inputs.candidates, inputs.types, split=not is_train)

    if not is_train:
        return ((chunk, *_predict(shim, chunk, context)) for chunk in chunks), lambda _: None

    passes = []
    for chunk in chunks:
        words, layout, rows = _tensors(shim.network, chunk, context)
        for _ in range(inputs.passes):
            hidden = _hide_entities(words, inputs.entity_dropout)
            passes.append(shim.network(hidden, layout, rows, inputs.dropout)[0])
    logits = torch.stack(passes) if passes else torch.empty(inputs.passes, 0, shim.cfg["classes"])

    def backprop(d_logits: torch.Tensor) -> None:
        if passes:
            logits.backward(d_logits)
        backprop_context()  # a listener waits for this, also when there are no pairs

    return logits.detach(), backprop


def _predict(
    shim: NetworkShim, chunk: Chunk, context: torch.Tensor | None
) -> tuple[np.ndarray, np.ndarray]:
    network = shim.network
    weights = network.compiled_weights
    if weights is None and context is None and compiled.supports(network):
        weights = network.compiled_weights = compiled.gather_weights(network)
    if weights is not None:
        guard_threads()
        return compiled.predict(weights, chunk.words, chunk.layout)
    logits, attention = shim.predict(ArgsKwargs(_tensors(network, chunk, context), {}))
    return logits.cpu().numpy(), attention.cpu().numpy()


def _tensors(
    network: AttentionCNN, chunk: Chunk, context: torch.Tensor | None
) -> tuple[Words, Layout, torch.Tensor | None]:
    device = network.words.table.device
    rows = None if context is None else context[torch.from_numpy(chunk.source)]
    return to_device(chunk.words, device), to_device(chunk.layout, device), rows


def _hide_entities(words: Words, rate: float) -> Words:
    """Blank some of the entities' words, so that the network cannot just memorise names."""
    if not rate:
        return words
    kept = (words.marks == 0) | (torch.rand(len(words.rows), device=words.rows.device) >= rate)
    return words._replace(rows=words.rows * kept, spelling=words.spelling * kept[:, None])
