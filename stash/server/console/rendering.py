"""Pages as HTML. Templates escape everything, so stored text is only ever text."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from stash import __version__
from stash.domain import paths
from stash.server.console import formatting, sessions
from stash.server.console.actions import ACTIONS

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader

    environment = Environment(
        loader=PackageLoader("stash.server.console"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "version": __version__,
        "paths": paths,
        "actions": ACTIONS,
        "new_token": sessions.new_token,
    }
    environment.filters |= {
        "ago": lambda moment: formatting.ago(moment, datetime.now(UTC)),
        "clip": formatting.clip,
        "counted": formatting.counted,
        "day": formatting.day,
        "marked": formatting.marked,
        "quoted": formatting.quoted,
        "number": "{:,.0f}".format,
        "percent": "{:.0%}".format,
        "words": lambda name: str(name).replace("_", " "),
    }
    return environment


def render(template: str, context: dict[str, Any]) -> str:
    return _environment().get_template(f"{template}.html").render(context)
