"""Fine-tune a small language model on the sources, and have it write many more such sentences.

The student learns far more from the teacher on new text than on the same text again. What the
writer says need not be true: the teacher labels what each sentence states.
"""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from . import loop

MODEL = "HuggingFaceTB/SmolLM2-135M"
RATE, TEMPERATURE = 2e-4, 0.9
PROMPT_PIECES, LONGEST = 8, 64
TRAINING_PIECES, AT_ONCE = 10_000, 16_384
"""Word pieces in a training batch, and sentences that are written side by side."""
_IGNORED = -100


class Writer:
    """A prompt is a few words, such as "news employer", that say what kind of sentence follows."""

    def __init__(self, device: torch.device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).to(device)
        self.device, self.end = device, self.tokenizer.eos_token_id

    def train(self, examples: Sequence[tuple[str, str]]) -> None:
        """On prompts and their sentences."""

        def batches(part: Sequence[tuple[str, str]]) -> Iterator[np.ndarray]:
            prompts, texts = zip(*part, strict=True)
            pieces = zip(self._prompts(prompts), self.tokenizer(list(texts)).input_ids, strict=True)
            rows = [[*prompt, *text, self.end] for prompt, text in pieces]
            for numbers in loop.of_like_length(list(map(len, rows)), TRAINING_PIECES):
                yield loop.padded([rows[number] for number in numbers], _IGNORED)

        def loss(batch: np.ndarray) -> Tensor:
            wanted = torch.from_numpy(batch).to(self.device)
            pieces, wanted[:, :PROMPT_PIECES] = wanted.clamp(min=0), _IGNORED
            with torch.autocast(self.device.type, torch.bfloat16):
                return self.model(pieces, labels=wanted, use_cache=False).loss

        steps = loop.prepared(examples, batches, 8192, "Training the writer")
        groups = [{"params": self.model.train().parameters(), "lr": RATE}]
        loop.fit(groups, ((done, loss(batch)) for done, batch in steps))
        self.model.eval().to(torch.bfloat16)

    @torch.inference_mode()
    def write(self, prompts: Sequence[str]) -> list[str]:
        """A sentence for each prompt, but for those that run on too long."""
        pieces = latest = torch.tensor(self._prompts(prompts), device=self.device)
        memory, finished = None, []
        for step in count(1):
            output = self.model(latest, past_key_values=memory, logits_to_keep=1)
            chances = (output.logits[:, -1].float() / TEMPERATURE).softmax(-1)
            latest, memory = chances.multinomial(1), output.past_key_values
            pieces = torch.cat([pieces, latest], 1)
            if step % 4 == 0:  # unlike `generate`, spend no more on the sentences that have ended
                has_ended = (pieces[:, -4:] == self.end).any(1)
                rows = pieces[has_ended, PROMPT_PIECES:].tolist()
                finished += [row[: row.index(self.end)] for row in rows]
                left = (~has_ended).nonzero()[:, 0]
                if step >= LONGEST or not len(left):
                    break
                pieces, latest = pieces[left], latest[left]
                memory.batch_select_indices(left)
        texts = self.tokenizer.backend_tokenizer.decode_batch(finished)
        return [" ".join(text.split()) for text in texts]

    def _prompts(self, prompts: Sequence[str]) -> list[list[int]]:
        """All of one length, so that no batch needs a mask."""
        filled = {p: self.tokenizer(p).input_ids + [self.end] * PROMPT_PIECES for p in set(prompts)}
        return [[*filled[prompt][: PROMPT_PIECES - 1], self.end] for prompt in prompts]
