"""The `relation_attncnn` pipeline component."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import srsly
import torch
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..batching import batched
from ..errors import InputError
from ..files import BUNDLED, pipeline_folder
from ..models.batches import CPU_CHUNK, Candidates
from ..models.lexicon import make_lexicon
from ..models.pretraining import pretrain
from ..models.relation import Inputs, build_attention_cnn, build_network
from ..models.shim import NetworkShim, get_shim
from ..models.tokens import Tokens
from ..nn import objective
from ..relations import get_annotation, means_no_relation, record
from ..relations.annotation import source_name
from . import checks, custom, decode, storage
from .candidates import Suggester
from .decode import Prediction, kernels
from .extensions import register_extensions
from .gold import align_gold, retyped, type_names, with_entities
from .scheme import Scheme

DEFAULT_THRESHOLD = 0.4
MULTI_LABEL_SHARE = 0.03
"""Fewer pairs than this with several relations do not make a corpus multi-label."""
HOW_TO_TRAIN = (
    "Train one with `attncnn convert`, `attncnn init-config` and `spacy train`, or call "
    "nlp.initialize(get_examples) and nlp.update()."
)
_loading = Lock()


class RelationExtractor(TrainablePipe):
    """Finds relations between entities. docs/api.md describes its settings."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        candidates: Suggester,
        threshold: float | None,
        symmetric: Sequence[str],
        multi_label: bool,
        learn_type_pairs: bool,
        consistency: float,
        entity_dropout: float,
        temperature: float,
        extension: str,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        if temperature <= 0:
            raise InputError(f"The temperature must be above 0, got {temperature}.")
        register_extensions(extension)
        self.extension, self._symmetric = extension, frozenset(symmetric)
        self._notices = checks.Notices()
        self._checked: Scheme | None = None
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.candidates, self.learn_type_pairs = candidates, learn_type_pairs
        self.consistency, self.entity_dropout = consistency, entity_dropout
        self.temperature = temperature
        self.cfg = {"threshold": DEFAULT_THRESHOLD}
        self.threshold = threshold
        self._threshold_changed = False
        self._blank = self.scheme = Scheme(symmetric=frozenset(symmetric), multi_label=multi_label)
        self._borrowed = False

    @property
    def threshold(self) -> float:
        """The config's threshold, or else the one saved with the weights."""
        self._borrow_bundled()
        return self._current_threshold()

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"The threshold must be between 0 and 1, got {value}.")
        self._threshold = None if value is None else float(value)
        self._threshold_changed = True

    @property
    def symmetric(self) -> frozenset[str]:
        """The labels without a direction: those trained so, and those that the config names."""
        self._borrow_bundled()
        return self.scheme.symmetric | self._symmetric

    def _current_threshold(self) -> float:
        return self.cfg["threshold"] if self._threshold is None else self._threshold

    @property
    def labels(self) -> tuple[str, ...]:
        # spaCy asks for these while it loads a pipeline, which is no reason to load weights.
        return storage.bundled_labels() if self._takes_bundled() else self.scheme.labels

    @property
    def label_data(self) -> dict[str, Any]:
        return self.scheme.to_json()

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label or means_no_relation(label):
            raise InputError(f"A label must be a string that names a relation, got {label!r}.")
        self._return_bundled()
        return int(self._adopt(self.scheme.extended(labels=[label])))

    # Prediction

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 4096) -> Iterator[Doc]:
        on_error = self.get_error_handler()
        for docs in batched(stream, len, most=batch_size, total=CPU_CHUNK):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                on_error(self.name, self, docs, error)
            else:
                yield from docs

    def predict(self, docs: Iterable[Doc], *, floor: float | None = None) -> list[Prediction]:
        """Each Doc's relations. With `floor`, every label that scores that much."""
        self._borrow_bundled()
        self._require_weights()
        scheme, tokens = self.scheme, Tokens(list(docs))
        if self._checked is not scheme:
            self._check_settings()
        predictions = decode.no_relations(tokens)
        if not len(tokens.table):
            return predictions
        inputs = self._prepare(tokens, custom.suggest(self.candidates, tokens))
        lowest = float(floor or self._current_threshold())
        rules = self._allowed, self._merged, lowest, scheme.multi_label
        for chunk, logits, attention in self.model.predict(inputs):
            every = scheme.multi_label or bool(floor)
            found, scores = kernels.choose(logits, chunk.pairs, inputs.types, *rules, every)
            decode.add_relations(
                predictions,
                tokens,
                inputs.candidates,
                chunk,
                found,
                scores,
                attention,
                scheme.labels,
            )
        return predictions

    def count_pairs(self, docs: Iterable[Doc]) -> int:
        """How many candidate pairs of these Docs have types that fit a label, and so are scored."""
        self._borrow_bundled()
        tokens = Tokens(list(docs))
        if not len(tokens.table):
            return 0
        return len(self._prepare(tokens, custom.suggest(self.candidates, tokens)).candidates.pairs)

    def set_annotations(self, docs: Iterable[Doc], scores: list[Prediction]) -> None:
        if not Doc.has_extension(self.extension):  # as after unpickling in another process
            register_extensions(self.extension)
        source = source_name(self.extension, self.name)
        replaced = {source, self.name, None}  # format 1 signs with the component's name alone
        for doc, (length, fingerprint, pairs) in zip(docs, scores, strict=True):
            if doc.user_data:
                record.clear(doc, replaced.__contains__)
            if length:
                record.write(
                    doc, pairs, source=source, complete=True, length=length, fingerprint=fingerprint
                )

    def _check_settings(self) -> None:
        """Hold the config to the labels and types, which are known only once there are weights."""
        scheme = self.scheme
        checks.require_labels("symmetric", self._symmetric - scheme.symmetric, scheme.labels)
        type_pairs = getattr(self.candidates, "type_pairs", None) or ()
        strings = self.vocab.strings
        self._notices.warn(checks.unused_type_pairs(type_pairs, scheme, self._allowed, strings))
        self._merged = scheme.head_first_classes(self._symmetric - scheme.symmetric)
        self._checked = scheme

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples = list(examples)
        gold = (fact[1] for example in examples for fact in get_annotation(example.reference)[1])
        self._notices.warn(checks.unlearnt_labels(gold, self.labels))
        return self.scorer(examples, **{"symmetric": self.symmetric, **kwargs})

    @property
    def _allowed(self) -> np.ndarray:
        return self.scheme.seen if self.learn_type_pairs else self.scheme.possible

    def _prepare(self, tokens: Tokens, candidates: Candidates) -> Inputs:
        """Drop the pairs that no label fits."""
        spans, labels, bounds, pairs = candidates
        types = self.scheme.type_rows(labels, tokens.docs[0].vocab.strings)
        if len(pairs):
            pairs, untagged, unknown = kernels.screen_pairs(
                tokens.table, spans, pairs, types, self._allowed
            )
            if untagged and self._shim.network.design.pos_width:
                checks.require_pos(tokens, candidates)
            if unknown:
                names = tokens.strings(np.unique(labels[types == 0]))
                related = not self.learn_type_pairs
                self._notices.warn(checks.unknown_types(names, self.scheme, related=related))
        return Inputs(tokens, Candidates(spans, labels, bounds, pairs), types)

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Any = None,
        labels: dict[str, Any] | None = None,
        vectors: str | list[str] | None = None,
        max_vectors: int = 150_000,
        cbow: bool = False,
        start_from: str | None = None,
    ) -> None:
        """Learn the labels and types of the examples, and make new weights unless `start_from`."""
        validate_get_examples(get_examples, "RelationExtractor.initialize")
        self._return_bundled()
        scheme = Scheme.from_json(labels) if labels else self._blank
        if start_from:
            folder = BUNDLED if start_from == "bundled" else pipeline_folder(start_from) / self.name
            self._load(storage.read(folder), folder)
            scheme = self.scheme
        elif not self._shim.cfg:
            scheme = scheme.extended(labels=self.scheme.labels)
        self.cfg["threshold"] = DEFAULT_THRESHOLD
        scheme = scheme.extended(symmetric=self._symmetric)
        batches, has_negatives = [], False
        counts: list[int] = []
        found_as: Counter[tuple[str, str]] = Counter()
        for examples in minibatch(get_examples(), 256):
            tokens = Tokens([with_entities(example) for example in examples])
            candidates = custom.suggest(self.candidates, tokens)
            gold = align_gold(examples, tokens, candidates)
            scheme = gold.teach(scheme, candidates, type_names(tokens, candidates))
            batches.append((tokens, candidates))
            counts += gold.relations_per_pair(scheme)
            has_negatives |= gold.has_negatives
            found_as.update(retyped(examples))
        # Behind a frozen NER, a gold type stands for the one that it is most often found as.
        rising = reversed(found_as.most_common())
        aliases = {a: b for (a, b), _ in rising if a not in scheme.types and b in scheme.types}
        scheme = scheme.extended(aliases=aliases)
        several = sum(count > 1 for count in counts)
        scheme = scheme.extended(multi_label=several > MULTI_LABEL_SHARE * len(counts))
        if not (scheme.signatures or labels or self.scheme.labels):
            raise InputError(
                "The training data has no gold relation between two candidate entities. Make it "
                "with `attncnn convert` or set_relations(), and check it with `attncnn debug`."
            )
        checks.require_labels("symmetric", self._symmetric, scheme.labels)
        if counts and not has_negatives:
            self._notices.warn([checks.NO_NEGATIVES])
        if start_from:
            self._adopt(scheme)
            return
        docs = [doc for tokens, _ in batches for doc in tokens.docs if len(doc)]
        lexicon = make_lexicon(vectors, max_vectors, {w for t, _ in batches for w in t.words()})
        network = build_network(self.model, lexicon, docs[:10], **scheme.sizes)
        pretrain(network, lexicon, batches, cbow=cbow)
        self.scheme = scheme
        self._check_training_settings()

    def _check_training_settings(self) -> None:
        design = self._shim.network.design
        if self.entity_dropout and not (design.type_width and design.encoder_depth):
            raise InputError("entity_dropout needs a model with type_width and encoder_depth.")
        if not 0 <= self.entity_dropout <= 1 or self.consistency < 0:
            raise InputError("entity_dropout must be between 0 and 1, and consistency 0 or more.")

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. New labels and entity types are added as they appear."""
        examples = list(examples)
        validate_examples(examples, "RelationExtractor.update")
        self._return_bundled()
        self._require_weights()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        tokens = Tokens([with_entities(example) for example in examples])
        if not len(tokens.table):
            return losses
        candidates = custom.suggest(self.candidates, tokens)
        gold = align_gold(examples, tokens, candidates)
        scheme = self.scheme.extended(symmetric=self._symmetric)
        self._adopt(gold.teach(scheme, candidates, type_names(tokens, candidates)))
        self._check_training_settings()
        inputs = self._prepare(tokens, candidates)
        set_dropout_rate(self.model, drop)
        passes = 2 if self.consistency and drop else 1
        inputs = inputs._replace(dropout=drop, entity_dropout=self.entity_dropout, passes=passes)
        logits, backprop = self.model.begin_update(inputs)
        first, second = inputs.types[candidates.pairs].T
        allowed = self._allowed[first, second]
        scored = allowed[:, 1:].any(1)  # the pairs that `_prepare` kept
        targets = gold.targets(self.scheme)
        loss, d_logits = self._loss(logits, gold.known[scored], targets[scored], allowed[scored])
        backprop(d_logits)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def _loss(
        self, logits: torch.Tensor, known: np.ndarray, targets: np.ndarray, allowed: np.ndarray
    ) -> tuple[float, torch.Tensor]:
        if not known.any():
            return 0.0, torch.zeros_like(logits)
        to_device = partial(torch.as_tensor, device=logits.device)
        loss = objective.loss(
            logits.requires_grad_()[:, to_device(known)],
            to_device(targets[known]),
            to_device(allowed[known]),
            multi_label=self.scheme.multi_label,
            consistency=self.consistency,
            temperature=self.temperature,
        )
        return loss.item(), torch.autograd.grad(loss, logits)[0]

    def _adopt(self, scheme: Scheme) -> bool:
        if scheme is self.scheme:
            return False
        if self._shim.cfg and scheme.sizes != self.scheme.sizes:
            self._shim.grow(**scheme.sizes)
        self.scheme = scheme
        return True

    # Weights

    @property
    def _shim(self) -> NetworkShim:
        return get_shim(self.model)

    def _takes_bundled(self) -> bool:
        """An English component with the default model and no training gets the bundled weights."""
        return (
            not (self.scheme.labels or self.model.layers)
            and self.vocab.lang == "en"
            and self.model.attrs == build_attention_cnn().attrs
        )

    def _borrow_bundled(self) -> None:
        with _loading:
            if self._takes_bundled():
                self._load(storage.read(BUNDLED), BUNDLED)
                self._borrowed = True

    def _return_bundled(self) -> None:
        """Training starts from the bundled weights only when asked to."""
        if self._borrowed:
            self.model.shims[0] = NetworkShim(self._shim.make, self._shim.learn_rate_scale)
            self.model.attrs.update(build_attention_cnn().attrs)
            self.scheme, self._borrowed = self._blank, False

    def _require_weights(self) -> None:
        if not self._shim.cfg:
            raise InputError(
                f"{self.name} is not trained. The bundled model serves only for prediction, in "
                f"English, with the default model settings. {HOW_TO_TRAIN}"
            )

    def _files(self) -> storage.Files:
        self._borrow_bundled()
        self._require_weights()
        settings = {**self.cfg, "scheme": self.scheme.to_json()}
        if self._threshold_changed:
            settings |= {"threshold": self.threshold, "threshold_changed": True}
        return storage.pack(settings, self.model.to_bytes())

    def _load(self, files: storage.Files, origin: object) -> dict[str, Any]:
        settings, weights = storage.unpack(files, origin)
        self.model.from_bytes(weights)
        self.cfg, self._borrowed = {"threshold": settings["threshold"]}, False
        scheme = Scheme.from_json(settings["scheme"])
        self.scheme = scheme.extended(multi_label=self._blank.multi_label)
        return settings

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "RelationExtractor":
        settings = self._load(srsly.msgpack_loads(bytes_data), "these bytes")
        if settings.get("threshold_changed"):  # bytes carry no config that could say so
            self.threshold = settings["threshold"]
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.write(self._files(), Path(path))
        if self._threshold_changed:
            storage.write_threshold(Path(path), self._threshold)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "RelationExtractor":
        self._load(storage.read(Path(path)), path)
        return self
