"""Fine-tune a transformer on the labelled sentences, and have it score every pair of any other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from . import loop
from .labels import LABELS, TYPES, may_join
from .passage import UNKNOWN, Sentence

MODEL = "FacebookAI/roberta-large"
FROZEN_LAYERS = 4
WIDTH, HEADS, REACH = 384, 4, 24
TRAINING_PIECES, SCORING_PIECES = 3072, 24_000
"""Word pieces in a batch."""
ENCODER_RATE, HEAD_RATE = 4e-5, 7e-4


class Encoded(NamedTuple):
    """A padded batch of sentences."""

    pieces: np.ndarray
    spans: np.ndarray
    """(sentences, mentions, 2) first and last piece; the padding has 0"""
    types: np.ndarray


class Teacher(nn.Module):
    """One pass over a sentence. A pair is its two mentions, and the words that both attend to."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.encoder = AutoModel.from_pretrained(
            MODEL, add_pooling_layer=False, dtype=torch.float32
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

    def batches(
        self, sentences: Sequence[Sentence], size: int
    ) -> Iterator[tuple[np.ndarray, Encoded]]:
        """Each with the numbers of its sentences."""
        texts = [sentence.text for sentence in sentences]
        result = self.tokenizer(texts, return_offsets_mapping=True, truncation=True)
        spans = []
        for sentence, offsets in zip(sentences, result.offset_mapping, strict=True):
            (starts, ends), (firsts, lasts) = np.array(offsets[1:-1]).T, sentence.characters.T
            edges = 1 + ends.searchsorted(firsts, "right"), starts.searchsorted(lasts)
            spans.append(np.stack(edges, 1))
        for numbers in loop.of_like_length(list(map(len, result.input_ids)), size):
            pieces = [result.input_ids[number] for number in numbers]
            yield (
                numbers,
                Encoded(
                    loop.padded(pieces, self.tokenizer.pad_token_id),
                    loop.padded([spans[number] for number in numbers], 0),
                    loop.padded([sentences[number].types for number in numbers], 0),
                ),
            )

    def forward(self, batch: Encoded) -> Tensor:
        """Logits as (sentences, head, tail, label)."""
        pieces, spans, types = (torch.from_numpy(array).to(self.device) for array in batch)
        mask = pieces != self.tokenizer.pad_token_id
        with torch.autocast(self.device.type, torch.bfloat16):
            states = self.encoder(pieces, mask).last_hidden_state
            rows = torch.arange(len(pieces), device=self.device)[:, None, None]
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


def train(teacher: Teacher, sentences: Sequence[Sentence]) -> None:
    """One pass over the sentences."""

    def batches(part: Sequence[Sentence]) -> Iterator[tuple[Encoded, np.ndarray]]:
        golds = [np.where(sentence.fits, sentence.gold, UNKNOWN) for sentence in part]
        for numbers, batch in teacher.batches(part, TRAINING_PIECES):
            yield batch, loop.padded([golds[number] for number in numbers], UNKNOWN)

    def loss(batch: Encoded, gold: np.ndarray) -> Tensor:
        targets = torch.from_numpy(gold).to(teacher.device).float()
        losses = F.binary_cross_entropy_with_logits(teacher(batch), targets, reduction="none")
        return (losses * (targets != UNKNOWN)).sum() / 100

    teacher.train()
    encoder = [p for p in teacher.encoder.parameters() if p.requires_grad]
    head = [p for name, p in teacher.named_parameters() if not name.startswith("encoder")]
    groups = [{"params": encoder, "lr": ENCODER_RATE}, {"params": head, "lr": HEAD_RATE}]
    steps = loop.prepared(sentences, batches, 4096, "Training the teacher")
    loop.fit(groups, ((done, loss(*batch)) for done, batch in steps))
    teacher.eval().encoder.to(torch.bfloat16)


@torch.inference_mode()
def score(teacher: Teacher, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    """Each sentence's probabilities as (head * tail, label), with 0 where the types do not fit."""

    def batches(part: Sequence[int]) -> Iterator[tuple[list[int], Encoded]]:
        for numbers, batch in teacher.batches([sentences[i] for i in part], SCORING_PIECES):
            yield [part[number] for number in numbers], batch

    order = np.argsort([len(sentence.table) for sentence in sentences]).tolist()
    allowed, results = torch.from_numpy(may_join()).to(teacher.device), {}
    for _, (numbers, batch) in loop.prepared(order, batches, 8192, "Scoring"):
        types, real = (torch.from_numpy(a).to(teacher.device) for a in (batch.types, batch.spans))
        real, others = real[..., 0] > 0, 1 - torch.eye(types.shape[1], device=teacher.device)
        fits = allowed[types[:, :, None], types[:, None]] * others[..., None]
        chances = (teacher(batch).sigmoid() * fits)[real[:, :, None] & real[:, None]]
        ends = np.cumsum([len(sentences[number].spans) ** 2 for number in numbers])
        results |= zip(numbers, np.split(chances.half().cpu().numpy(), ends[:-1]), strict=True)
    return [results[number] for number in range(len(sentences))]
