"""Reading arguments, with failures that name the argument and the remedy."""

import difflib
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stash.dispatch.arguments import Arguments
from stash.domain.errors import InvalidInputError

Model = TypeVar("Model", bound=Arguments)

_PROBLEMS_SHOWN = 5
_NAME_CHARACTERS = 64


def read_arguments(model: type[Model], given: dict[str, Any]) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:_PROBLEMS_SHOWN]
        raise InvalidInputError(" ".join(_describe(model, each) for each in problems)) from None


def _describe(model: type[Arguments], problem: ErrorDetails) -> str:
    where = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step[:_NAME_CHARACTERS]}"
        for step in problem["loc"]
    ).removeprefix(".")
    if problem["type"] == "missing":
        return f"{where}: give a value; it is required."
    if problem["type"] == "extra_forbidden":
        known = model.model_fields if len(problem["loc"]) == 1 else {}
        return f"{where}: there is no such argument.{suggestion(where, known)}"
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {message}." if where else f"{message}."


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:_NAME_CHARACTERS], known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
