"""The registered architectures of the relation component: a network of parts, under Thinc."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import torch
from spacy import registry
from spacy.symbols import PROPN
from spacy.tokens import Doc
from thinc.api import Model, torch2xp
from thinc.types import Floats2d

from ..errors import InputError
from ..nn.network import Inputs
from ..nn.parts import Feature
from . import cbow, outside, version1
from .batches import Batch, Scores
from .chunks import Chunk, join_attention, make_chunks, to_tensors
from .design import Design, DesignedNetwork
from .lexicon import make_lexicon
from .parts import Part
from .presets import DEFAULT
from .shim import NetworkShim, get_shim
from .token_features import Pos, TokenEntityType
from .tokens import TAG_ROWS


@registry.architectures("attncnn.AttentionCNN.v2")
def build_relation_model(
    embedding: dict[str, Any] | None = None,
    encoder: Any = "default",
    features: dict[str, Any] | None = None,
    scorer: Any = None,
    margin: int = DEFAULT.margin,
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    learn_rate_scale: float = 1.0,
) -> Model[Batch, Scores]:
    """What is not given is the default model's. A part that is set to null is left out."""

    def named(given: dict[str, Part | None] | None, default: dict[str, Part]) -> dict[str, Part]:
        parts = default if given is None else given
        return {name: part for name, part in sorted(parts.items()) if part is not None}

    design = Design(
        named(embedding, DEFAULT.embedding),
        DEFAULT.encoder if encoder == "default" else encoder,
        named(features, DEFAULT.features),
        scorer or DEFAULT.scorer,
        margin,
    )
    return _model(design, tok2vec, learn_rate_scale, is_default=design == DEFAULT)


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
) -> Model[Batch, Scores]:
    """What the configs of format-1 pipelines name."""
    settings = dict(locals())
    defaults = signature(build_attention_cnn).parameters
    del settings["tok2vec"], settings["learn_rate_scale"]
    is_default = all(value == defaults[name].default for name, value in settings.items())
    design = version1.design_from_settings(**settings)
    return _model(design, tok2vec, learn_rate_scale, is_default=is_default)


def _model(
    design: Design,
    tok2vec: Model[list[Doc], list[Floats2d]] | None,
    learn_rate_scale: float,
    *,
    is_default: bool,
) -> Model[Batch, Scores]:
    return Model(
        "attention_cnn",
        _forward,
        init=partial(_initialize, design),
        layers=[] if tok2vec is None else [tok2vec],
        refs={"tok2vec": tok2vec},
        shims=[NetworkShim(DesignedNetwork, learn_rate_scale, migrate=version1.migrate)],
        attrs={
            "dropout_rate": 0.0,
            "is_default": is_default and tok2vec is None,
            "resize": _resize,
        },
    )


def _initialize(design: Design, model: Model, X: Batch | None = None, Y: Any = None) -> None:
    """Give the model new weights. `X` is the training data, and `Y` has a column per class."""
    if X is None or Y is None:
        raise InputError("The relation model is initialized by its component, from examples.")
    lexicon = make_lexicon(X.options.get("vectors"), X.options["max_vectors"], X.tokens.words())
    width = sum(outside.initialize(tok2vec, X.docs) for tok2vec in model.layers)
    network = get_shim(model).build(
        design=design.to_json(),
        outside_width=width,
        types=X.type_count,
        classes=Y.shape[1],
        **lexicon.sizes,
    )
    if not (width or any(part.width for part in network.embedding.values() if part.is_word)):
        raise InputError("The model has no word input: set vectors, spelling_width or tok2vec.")
    if X.options.get("entity_dropout"):
        _entity_part(network)
    for module in network.modules():
        if isinstance(module, Feature):
            module.initialize(X, lexicon)
    if X.options.get("cbow"):
        cbow.pretrain(network, X, design.margin)


def _resize(model: Model, types: int, classes: int) -> None:
    get_shim(model).grow(types=types, classes=classes)


def _forward(model: Model, given: Batch | Sequence[Doc], is_train: bool) -> tuple[Scores, Callable]:
    # `spacy debug model` passes plain Docs.
    batch = given if isinstance(given, Batch) else model.attrs["make_batch"](given)
    encoded, backprop_outside = outside.encode(model, batch, is_train)
    shim = get_shim(model)
    if not is_train:
        return _predict(shim, batch, encoded), lambda _: None

    passes = []
    with shim.training() as network:
        for chunk in make_chunks(network, batch, split=False):
            inputs = _on_device(shim, chunk, encoded)
            for _ in range(batch.passes):
                hidden = hidden_words(network, inputs, batch.options.get("entity_dropout", 0))
                passes.append(network(inputs, model.attrs["dropout_rate"], hidden)[0])
    logits = torch.cat(passes) if passes else torch.empty(0, shim.cfg["classes"])

    def backprop(d_logits: Floats2d) -> None:
        if passes:
            logits.backward(torch.from_dlpack(d_logits).to(logits.device))
        backprop_outside()  # a listener waits for this, also when there are no pairs

    return Scores(torch2xp(logits.detach())), backprop


def _predict(shim: NetworkShim, batch: Batch, encoded: torch.Tensor | None) -> Scores:
    network, results = shim.network, []
    frozen = shim.frozen() if network.takes_numpy and encoded is None else None
    for chunk in make_chunks(network, batch, split=True):
        if frozen is not None:
            logits, weights = frozen(chunk.inputs)
        else:
            outputs = shim.run(_on_device(shim, chunk, encoded))
            logits, weights = (None if t is None else t.cpu().numpy() for t in outputs)
        results.append((logits, chunk.attention(weights)))
    if not results:
        return Scores(np.empty((0, shim.cfg["classes"]), np.float32))
    if len(results) == 1:
        return Scores(*results[0])
    all_logits, attentions = zip(*results, strict=True)
    return Scores(np.concatenate(all_logits), join_attention(attentions))


def _on_device(shim: NetworkShim, chunk: Chunk, encoded: torch.Tensor | None) -> Inputs:
    rows = None if encoded is None else encoded[torch.from_numpy(chunk.source)]
    return to_tensors(chunk.inputs, shim.device)._replace(encoded=rows)


def hidden_words(network: DesignedNetwork, inputs: Inputs, rate: float) -> torch.Tensor | None:
    """Choose some words of the entities to blank, so that the network cannot memorise names.

    Where it reads POS tags, only proper nouns are chosen: a common noun says what a thing is.
    """
    if not rate:
        return None
    is_name = inputs.ids[_entity_part(network)][:, 0] > 0
    for name, part in network.embedding.items():
        if isinstance(part, Pos):
            is_name &= inputs.ids[name][:, 0] == int(TAG_ROWS[PROPN])
    return is_name & (torch.rand(len(is_name), device=is_name.device) < rate)


def _entity_part(network: DesignedNetwork) -> str:
    """The token feature that tells a word in an entity from the same word outside one."""
    for name, part in network.embedding.items():
        if isinstance(part, TokenEntityType):
            return name
    raise InputError("entity_dropout needs attncnn.TokenEntityType.v1 in the model's embedding.")
