"""Fills the templates of the HTML pages that fsgui writes. Users' text is always escaped."""

from base64 import b64encode
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, StrictUndefined


def render_page(template: str, **values: object) -> str:
    """`template` is a path below this package. It can also use `version` and the filter `jpeg_url`."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["jpeg_url"] = lambda jpeg: f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    source = files(__package__).joinpath(template).read_text("utf-8")
    return environment.from_string(source).render(values, version=version("fsgui"))
