"""The `attncnn` command: thin wrappers over the library."""

import sys

import typer

from ..errors import InputError
from . import convert, corpus, evaluate, extract, improve, questions
from .terminal import plain_terminal, warn

app = typer.Typer(
    help="Relation extraction for spaCy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    extract.extract,
    convert.convert,
    corpus.debug,
    corpus.init_config,
    evaluate.evaluate,
    evaluate.tune,
    improve.vectors,
    improve.distill,
    questions.convert_questions,
    questions.evaluate_questions,
    questions.ask,
):
    app.command()(command)


def main() -> None:
    with plain_terminal():
        try:
            app(prog_name="attncnn")
        except (InputError, OSError) as error:
            warn(f"Error: {error}")
            sys.exit(1)
