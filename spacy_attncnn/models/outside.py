"""Run an outside encoder, such as a transformer, for the relation network."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp

from ..batching import batched
from ..errors import InputError
from .batches import Batch
from .shim import get_shim

CPU_PIECES, GPU_PIECES = 1024, 16_384
"""Word pieces in one pass of a transformer."""


def initialize(tok2vec: Model, docs: Sequence[Doc]) -> int:
    """Gives its width. spacy-transformers' layers leave that unset, so it may have to be run."""
    docs = list(islice(filter(len, docs), 10))
    tok2vec.initialize(X=docs)
    if width := tok2vec.maybe_get_dim("nO"):
        return width
    if tok2vec.has_ref("listener"):
        return tok2vec.get_ref("listener").get_dim("nO")
    return tok2vec.predict(docs[:1])[0].shape[1]


def encode(
    model: Model, batch: Batch, is_train: bool
) -> tuple[torch.Tensor | None, Callable[[], Any]]:
    """An outside encoder's row for each token of the batch, from one pass over each Doc.

    In prediction, a Doc without pairs is skipped.
    """
    if not model.layers or not len(batch.tokens.table):
        return None, lambda: None
    tok2vec, shim, docs = model.layers[0], get_shim(model), list(batch.docs)
    tokens, (spans, _, _, pairs) = batch.tokens, batch.candidates
    needed = spans[pairs[:, 0], 0]
    numbers, width = np.unique(tokens.doc_of(needed)).tolist(), shim.cfg["outside_width"]
    if is_train:  # a listener takes exactly the batch's Docs
        outputs, backprop = tok2vec(docs, True)
        arrays = {number: outputs[number] for number in numbers}
    else:
        outputs = _predict(tok2vec, [docs[number] for number in numbers]) if numbers else []
        arrays = dict(zip(numbers, outputs, strict=True))
    if any(array.shape[1] != width or not array.any() for array in arrays.values()):
        raise InputError(
            "The relation component listens to a tok2vec or transformer that has not run on this "
            "Doc. Put that component before it in the pipeline, and do not disable it."
        )
    rows = [arrays.get(n, model.ops.alloc2f(len(doc), width)) for n, doc in enumerate(docs)]
    encoded = torch.from_dlpack(model.ops.xp.concatenate(rows)).to(shim.device)
    encoded.requires_grad_(is_train)

    def backprop_encoded() -> Any:
        gradient = torch2xp(torch.zeros_like(encoded) if encoded.grad is None else encoded.grad)
        return backprop(model.ops.xp.split(gradient, tokens.bounds[1:-1].tolist()))

    return encoded, backprop_encoded


def _predict(tok2vec: Model, docs: Sequence[Doc]) -> list[Any]:
    """A transformer pads to its longest text, so it gets texts of like length together."""
    layer: Any = next((layer for layer in tok2vec.walk() if layer.name == "transformer"), None)
    if layer is None:
        return tok2vec.predict(list(docs))
    # The layer's own padding setting: the tokenizer keeps it as state, which threads share.
    sizes = [len(layer.tokenizer(d.text, padding="longest", verbose=False).input_ids) for d in docs]
    order = sorted(range(len(docs)), key=sizes.__getitem__)
    total = CPU_PIECES if layer.transformer.device.type == "cpu" else GPU_PIECES
    arrays: dict[int, Any] = {}
    for group in batched(order, sizes.__getitem__, most=total, total=total):
        arrays.update(zip(group, tok2vec.predict([docs[i] for i in group]), strict=True))
    return [arrays[i] for i in range(len(docs))]
