"""Training configs for the question models."""

from ..errors import InputError
from ..training.config import (
    AUTO,
    Choices,
    default_tokenizer,
    render,
    source_components,
    stock_pipeline,
)

PRESETS = {"question_parallel": "attncnn.ParallelCNN.v1", "question_deep": "attncnn.DeepCNN.v1"}


def question_config(choices: Choices) -> str:
    """With a pipeline as `entities`, its NER's entities are masked."""
    if choices.entities == "train" or choices.start_from:
        raise InputError("A question model takes neither --entities train nor --start-from.")
    masked = choices.entities != "gold"
    return render(
        "question.cfg",
        lang=choices.lang,
        tokenizer=default_tokenizer(choices.lang),
        architecture=PRESETS[choices.preset],
        vectors=stock_pipeline(choices.lang, "lg") if choices.vectors == AUTO else choices.vectors,
        sourced=source_components(choices.entities, ("ner",))[0] if masked else {},
    )
