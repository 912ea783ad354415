"""Fine-tune roberta-base on the labelled sentences, and have it score every pair of any sentence."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from .labels import LABELS, TYPES
from .passage import UNKNOWN, Sentence

MODEL = "FacebookAI/roberta-base"
FROZEN_LAYERS = 2
WIDTH, HEADS, REACH = 384, 4, 24
TRAINING_PIECES, SCORING_PIECES = 896, 2048
"""Word pieces in a batch."""
ENCODER_RATE, HEAD_RATE, WARMUP = 7e-5, 1e-3, 0.06


class Encoded(NamedTuple):
    sentence: Sentence
    pieces: list[int]
    spans: np.ndarray
    """(mentions, 2) first and last piece"""


class Teacher(nn.Module):
    """One pass over a sentence. A pair is its two mentions, and the words that both attend to."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.encoder = AutoModel.from_pretrained(
            MODEL,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            attn_implementation="eager",  # the faster one for sentences on a CPU
        )
        for part in self.encoder.embeddings, *self.encoder.encoder.layer[:FROZEN_LAYERS]:
            part.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.types = nn.Embedding(len(TYPES), 32)
        self.roles = nn.Linear(2 * width + 32, 4 * WIDTH)
        self.words = nn.Linear(width, 2 * WIDTH)
        self.nearness = nn.Parameter(torch.zeros(2 * REACH + 1, 2, HEADS))
        self.distance = nn.Parameter(torch.zeros(2 * REACH + 1, WIDTH))
        self.hidden = nn.Linear(3 * WIDTH, WIDTH)
        self.output = nn.Linear(WIDTH, len(LABELS))
        nn.init.constant_(self.output.bias, -5)
        self.device = device
        self.to(device)

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoded]:
        encoded = []
        for sentence in sentences:
            doc = sentence.doc
            result = self.tokenizer(doc.text, return_offsets_mapping=True, truncation=True)
            starts, ends = np.array(result["offset_mapping"][1:-1]).T
            mentions = [doc[start:end] for start, end in sentence.spans.tolist()]
            firsts = 1 + ends.searchsorted([m.start_char for m in mentions], "right")
            lasts = starts.searchsorted([m.end_char for m in mentions])
            encoded.append(Encoded(sentence, result["input_ids"], np.stack([firsts, lasts], 1)))
        return encoded

    def forward(self, batch: Sequence[Encoded]) -> Tensor:
        """Logits as (sentences, head, tail, label), padded to the most mentions."""
        pieces = self._padded([e.pieces for e in batch], self.tokenizer.pad_token_id)
        spans = self._padded([e.spans for e in batch], 0)
        types = self._padded([e.sentence.types for e in batch], 0)
        mask = pieces != self.tokenizer.pad_token_id
        with torch.autocast(self.device.type, torch.bfloat16):
            states = self.encoder(pieces, mask).last_hidden_state
            rows = torch.arange(len(batch), device=self.device)[:, None, None]
            mentions = torch.cat([states[rows, spans].flatten(2), self.types(types)], -1)
            roles = self.roles(F.dropout(mentions, 0.1, self.training))
            words = self.words(states)
        head, tail, *queries = roles.float().chunk(4, -1)
        keys, values = (part.unflatten(-1, (HEADS, -1)) for part in words.float().chunk(2, -1))
        offsets = torch.arange(pieces.shape[1], device=self.device) - spans[..., :1]
        nearness = self.nearness[offsets.clamp(-REACH, REACH) + REACH]
        from_head, from_tail = (
            torch.einsum("bmhw,bthw->bmth", query.unflatten(-1, (HEADS, -1)), keys) / WIDTH**0.5
            + nearness[..., role, :]
            for role, query in enumerate(queries)
        )
        scores = from_head[:, :, None] + from_tail[:, None]
        weights = scores.masked_fill(~mask[:, None, None, :, None], -1e4).softmax(3)
        context = torch.einsum("bijth,bthw->bijhw", weights, values).flatten(3)
        apart = (spans[:, None, :, 0] - spans[:, :, None, 0]).clamp(-REACH, REACH) + REACH
        head, tail = head[:, :, None], tail[:, None]
        pairs = [F.gelu(head + tail + self.distance[apart]), head.tanh() * tail.tanh(), context]
        with torch.autocast(self.device.type, torch.bfloat16):
            hidden = self.hidden(torch.cat(pairs, -1))
        return self.output(F.gelu(hidden.float()))

    def _padded(self, arrays: Sequence, fill: int) -> Tensor:
        tensors = list(map(torch.as_tensor, arrays))
        return nn.utils.rnn.pad_sequence(tensors, True, fill).to(self.device)


def train(teacher: Teacher, epochs: Sequence[Sequence[Sentence]], rng: random.Random) -> None:
    batches = []
    for sentences in epochs:
        own = list(_batches(teacher.encode(rng.sample(sentences, len(sentences))), TRAINING_PIECES))
        batches += rng.sample(own, len(own))
    encoder = [p for p in teacher.encoder.parameters() if p.requires_grad]
    head = [p for name, p in teacher.named_parameters() if not name.startswith("encoder")]
    groups = [{"params": encoder, "lr": ENCODER_RATE}, {"params": head, "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARMUP * len(batches)), 1 - step / len(batches))
    )
    teacher.train()
    for batch in track(batches, "Training the teacher"):
        logits = teacher(batch)
        gold = np.full(logits.shape, UNKNOWN, np.float32)
        for own, (sentence, _, spans) in zip(gold, batch, strict=True):
            own[: len(spans), : len(spans)] = np.where(sentence.fits, sentence.gold, UNKNOWN)
        targets = torch.from_numpy(gold).to(logits.device)
        known = targets != UNKNOWN
        loss = F.binary_cross_entropy_with_logits(logits[known], targets[known], reduction="sum")
        (loss / 32).backward()
        nn.utils.clip_grad_norm_(encoder + head, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


@torch.inference_mode()
def score(teacher: Teacher, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    """Each sentence's logits, as (head, tail, label)."""
    teacher.eval()
    results = {}
    for batch in _batches(teacher.encode(sentences), SCORING_PIECES):
        for logits, (sentence, _, spans) in zip(teacher(batch).cpu().numpy(), batch, strict=True):
            results[id(sentence)] = logits[: len(spans), : len(spans)].astype(np.float16)
    return [results[id(sentence)] for sentence in sentences]


def _batches(encoded: Sequence[Encoded], pieces: int) -> Iterator[list[Encoded]]:
    """Sentences of like length go together, so that little is padding."""
    batch: list[Encoded] = []
    for item in sorted(encoded, key=lambda item: len(item.pieces)):
        if batch and (len(batch) + 1) * len(item.pieces) > pieces:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
