"""The `relation_attncnn` pipeline component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate, to_numpy

from .. import bundled
from ..batching import batched
from ..errors import InputError
from ..files import pipeline_folder
from ..models import saving
from ..models.batches import Batch, Candidates, Scores
from ..models.chunks import CPU_CHUNK
from ..models.tokens import Tokens
from ..relations import get_annotation, means_no_relation
from ..relations.record import source_name
from . import checks, custom, decode, learning
from .candidates import Suggester, adding_mentions, pair_search
from .decode import Prediction, label_choice
from .extensions import register_extensions
from .gold import Targets, align_gold, type_names, with_entities
from .scheme import Scheme

DEFAULT_THRESHOLD, MULTI_LABEL_THRESHOLD = 0.4, 0.5
"""Under a softmax the labels of a pair share one probability, so a lower score is enough."""


class RelationExtractor(TrainablePipe):
    """Finds relations between entities. docs/config.md describes its settings."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        candidates: Suggester,
        mentions: bool | None,
        keep_unresolved: bool,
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
        if temperature <= 0 or consistency < 0 or not 0 <= entity_dropout <= 1:
            raise InputError(
                "The temperature must be above 0, consistency 0 or more, and entity_dropout "
                f"between 0 and 1. They are {temperature}, {consistency} and {entity_dropout}."
            )
        register_extensions(extension)
        self.vocab, self.model, self.name, self.scorer = vocab, model, name, scorer
        self.candidates, self.learn_type_pairs = candidates, learn_type_pairs
        self.mentions, self.keep_unresolved = mentions, keep_unresolved
        self.consistency, self.entity_dropout = consistency, entity_dropout
        self.temperature, self.extension = temperature, extension
        self.cfg = {"threshold": DEFAULT_THRESHOLD}
        self.threshold = threshold
        self._threshold_changed = self._has_weights = False
        self._configured = Scheme(symmetric=frozenset(symmetric), multi_label=multi_label)
        self.scheme = self._configured
        self._checked_scheme: Scheme | None = None
        self._notices = checks.Notices()
        model.attrs["make_batch"] = self.make_batch
        if files := bundled.files_for(model, vocab.lang):
            self._load(files, bundled.FOLDER)

    @property
    def threshold(self) -> float:
        """The config's threshold, or else the one saved with the weights."""
        return self.cfg["threshold"] if self._threshold is None else self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"The threshold must be between 0 and 1, got {value}.")
        self._threshold = None if value is None else float(value)
        self._threshold_changed = True

    @property
    def symmetric(self) -> frozenset[str]:
        """The labels without a direction: those trained so, and those that the config names."""
        return self.scheme.symmetric | self._configured.symmetric

    @property
    def labels(self) -> tuple[str, ...]:
        return self.scheme.labels

    @property
    def label_data(self) -> dict[str, Any]:
        return self.scheme.to_json()

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label or means_no_relation(label):
            raise InputError(f"A label must be a string that names a relation, got {label!r}.")
        is_new = label not in self.labels
        self._adopt(self.scheme.extended(labels=[label]))
        return int(is_new)

    # Prediction

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 4096, given_entities: bool = False
    ) -> Iterator[Doc]:
        on_error = self.get_error_handler()
        for docs in batched(stream, len, most=batch_size, total=CPU_CHUNK):
            try:
                self.set_annotations(docs, self.predict(docs), given_entities=given_entities)
            except Exception as error:
                on_error(self.name, self, docs, error)
            else:
                yield from docs

    def predict(self, docs: Iterable[Doc]) -> Prediction:
        """Score the candidate pairs. The Docs are not changed."""
        self._require_weights()
        if self._checked_scheme is not self.scheme:
            self._check_settings()
        batch = self.make_batch(docs)
        if not len(batch.candidates.pairs):
            return Prediction(batch, np.empty((0, self.scheme.sizes["classes"]), np.float32))
        return Prediction(batch, *self._scores(self.model.predict(batch), batch))

    def set_annotations(
        self,
        docs: Iterable[Doc],
        scores: Prediction,
        *,
        floor: float | None = None,
        given_entities: bool = False,
    ) -> None:
        """Store the relations that pass the threshold, or each label that scores `floor`.

        `given_entities` says that `doc.ents` is complete, so no other name gets a relation.
        """
        batch, scheme = scores.batch, self.scheme
        found, probabilities = label_choice.choose(
            *(to_numpy(scores.logits), batch.candidates.pairs, batch.types, self._allowed),
            scheme.head_first_classes(self._configured.symmetric - scheme.symmetric),
            scheme.hidden_classes[: 0 if floor else None],
            *(floor or self.threshold, scheme.multi_label, scheme.multi_label or bool(floor)),
        )
        if self._suggester(scheme) is not self.candidates:
            unwanted = {"pronouns": not self.keep_unresolved, "names": given_entities}
            found, probabilities = decode.without_mentions(batch, found, probabilities, **unwanted)
        relations = decode.encode_relations(scores, found, probabilities, scheme.labels)
        if not Doc.has_extension(self.extension):  # as after unpickling in another process
            register_extensions(self.extension)
        decode.store(list(docs), batch, relations, source_name(self.extension, self.name))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples = list(examples)
        gold = (fact[1] for example in examples for fact in get_annotation(example.reference)[1])
        self._notices.warn(checks.unlearnt_labels(gold, self.labels))
        return self.scorer(examples, **{"symmetric": self.symmetric, **kwargs})

    def make_batch(self, docs: Iterable[Doc]) -> Batch:
        """The model's input: the Docs, with their candidate pairs whose types fit a label."""
        tokens = Tokens(list(docs))
        return self._batch(tokens, custom.suggest(self._suggester(self.scheme), tokens))[0]

    def _suggester(self, scheme: Scheme) -> Suggester:
        wanted = scheme.mentions if self.mentions is None else self.mentions
        return adding_mentions(self.candidates) if wanted else self.candidates

    def _batch(self, tokens: Tokens, candidates: Candidates) -> tuple[Batch, np.ndarray]:
        """The batch, and the numbers of the candidate pairs that it keeps."""
        spans, labels, bounds, pairs = candidates
        types = self.scheme.type_rows(labels, tokens)
        kept, any_unknown = pair_search.fitting_pairs(pairs, types, self._allowed)
        if any_unknown:
            names, related = (
                tokens.strings(np.unique(labels[types == 0])),
                not self.learn_type_pairs,
            )
            self._notices.warn(checks.unknown_types(names, self.scheme, related=related))
        candidates = Candidates(spans, labels, bounds, pairs.take(kept, 0))
        return Batch(tokens, candidates, types, 1 + len(self.scheme.types)), kept

    @property
    def _allowed(self) -> np.ndarray:
        return self.scheme.seen if self.learn_type_pairs else self.scheme.possible

    def _scores(self, output: Any, batch: Batch) -> Scores:
        """The model's output, checked, since compiled loops will index it."""
        scores = output if isinstance(output, Scores) else Scores(output)
        checks.require_contract(scores, batch, self.scheme.sizes["classes"])
        return scores

    def _check_settings(self) -> None:
        """Hold the config to the labels and types, which are known only once there are weights."""
        scheme, type_pairs = self.scheme, getattr(self.candidates, "type_pairs", None) or ()
        checks.require_labels("symmetric", self.symmetric - scheme.symmetric, scheme.labels)
        strings = self.vocab.strings
        self._notices.warn(checks.unused_type_pairs(type_pairs, scheme, self._allowed, strings))
        self._checked_scheme = scheme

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
        added, scheme = self.scheme.unused_labels, self._configured
        if start_from:
            is_bundled = start_from == "bundled"
            folder = bundled.FOLDER if is_bundled else pipeline_folder(start_from) / self.name
            self._load(saving.read(folder), folder)
            scheme = self.scheme
        elif labels:
            scheme = Scheme.from_json(labels)
        examples = list(get_examples())
        tokens = Tokens([with_entities(example) for example in examples])
        scheme = replace(scheme, mentions=bool(self.mentions))
        candidates = custom.suggest(self._suggester(scheme), tokens)
        scheme = scheme.extended(labels=added, symmetric=self._configured.symmetric)
        scheme, warnings = learning.study(scheme, examples, tokens, candidates)
        checks.require_labels("symmetric", self._configured.symmetric, scheme.labels)
        self._notices.warn(warnings)
        self.cfg["threshold"] = MULTI_LABEL_THRESHOLD if scheme.multi_label else DEFAULT_THRESHOLD
        self._has_weights = bool(start_from)
        self._adopt(scheme)
        if not start_from:
            batch, _ = self._batch(tokens, candidates)
            batch.options = {"vectors": vectors, "max_vectors": max_vectors, "cbow": cbow}
            batch.options["entity_dropout"] = self.entity_dropout
            self.model.initialize(X=batch, Y=self.model.ops.alloc2f(1, scheme.sizes["classes"]))
            self._has_weights = True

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
        self._require_weights()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        tokens = Tokens([with_entities(example) for example in examples])
        if not len(tokens.table):
            return losses
        candidates = custom.suggest(self._suggester(self.scheme), tokens)
        gold = align_gold(examples, tokens, candidates)
        scheme = self.scheme.extended(symmetric=self._configured.symmetric)
        self._adopt(gold.teach(scheme, candidates, type_names(tokens, candidates)))
        batch, kept = self._batch(tokens, candidates)
        batch.passes = 2 if self.consistency and drop else 1
        batch.options = {"entity_dropout": self.entity_dropout}
        set_dropout_rate(self.model, drop)
        output, backprop = self.model.begin_update(batch)
        targets = Targets(*(array[kept] for array in gold.targets(self.scheme)))
        scores = Prediction(batch, self._scores(output, batch).logits, targets=targets)
        loss, d_logits = self.get_loss(examples, scores)
        backprop(d_logits)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Prediction) -> tuple[float, Any]:
        """The loss on the annotated pairs, and its gradient by `scores.logits`."""
        batch, targets = scores.batch, scores.targets
        if targets is None:
            gold = align_gold(list(examples), batch.tokens, batch.candidates)
            targets = gold.targets(self.scheme)
        first, second = batch.types[batch.candidates.pairs].T
        return learning.loss_and_gradient(
            *(scores.logits, targets, self._allowed[first, second]),
            multi_label=self.scheme.multi_label,
            consistency=self.consistency,
            temperature=self.temperature,
        )

    def _adopt(self, scheme: Scheme) -> None:
        if self._has_weights and scheme.sizes != self.scheme.sizes:
            if "resize" not in self.model.attrs:
                raise InputError("The model has no `resize`, so it takes no new label or type.")
            self.model.attrs["resize"](self.model, **scheme.sizes)
        self.scheme = scheme

    def _require_weights(self) -> None:
        if not self._has_weights:
            raise InputError(
                f"{self.name} is not trained, and the bundled model serves only in English, with "
                "the default model settings. Train one with `attncnn convert`, `attncnn "
                "init-config` and `spacy train`, or call nlp.initialize(get_examples) and "
                "nlp.update()."
            )

    # Saving

    def _files(self) -> saving.Files:
        self._require_weights()
        settings = {**self.cfg, "scheme": self.scheme.to_json()}
        if self._threshold_changed:
            settings |= {"threshold": self.threshold, "threshold_changed": True}
        return saving.pack(settings, self.model.to_bytes())

    def _load(self, files: saving.Files, origin: object) -> dict[str, Any]:
        settings, weights = saving.unpack(files, origin)
        self.model.from_bytes(weights)
        self.cfg, self._has_weights = {"threshold": settings["threshold"]}, True
        scheme = Scheme.from_json(settings["scheme"])
        self.scheme = scheme.extended(multi_label=self._configured.multi_label)
        return settings

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._files())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "RelationExtractor":
        settings = self._load(srsly.msgpack_loads(bytes_data), "these bytes")
        if settings.get("threshold_changed"):  # bytes carry no config that could say so
            self.threshold = settings["threshold"]
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        saving.write(self._files(), Path(path))
        if self._threshold_changed:
            saving.write_threshold(Path(path), self._threshold)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "RelationExtractor":
        self._load(saving.read(Path(path)), path)
        return self
