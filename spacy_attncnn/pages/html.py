"""Fill the templates. Everything is escaped."""

from functools import cache
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


class Page(str):
    """A whole HTML page. A notebook shows it inline, in a frame that keeps its styles apart."""

    def _repr_html_(self) -> str:
        style = "width:100%;height:560px;border:0;resize:vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self)}"></iframe>'


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def fill(template: str, **values: Any) -> Page:
    return Page(_environment().get_template(template).render(values))
