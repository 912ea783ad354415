"""The learning rate's schedule."""

from typing import Any

from spacy import registry
from thinc.api import warmup_linear

NO_END = 10**12


@registry.schedules("attncnn.warmup_linear.v1")
def make_warmup_linear(initial_rate: float, warmup_steps: int, total_steps: int | str) -> Any:
    """Thinc's schedule, with `total_steps = ${training.max_steps}` allowed in any command.

    Only `spacy train` fills in that variable. `spacy debug data`, `nlp.initialize` and
    `nlp.resume_training` pass it on as text. They have no last step, so the rate does not fall.
    """
    unfilled = isinstance(total_steps, str) and total_steps.startswith("${")
    return warmup_linear(initial_rate, warmup_steps, NO_END if unfilled else int(total_steps))
