"""The path of every call, whichever interface it came through."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from prometheus_client import Counter, Histogram

from stash.dispatch.arguments import Arguments
from stash.dispatch.call import Call
from stash.dispatch.registry import Operation, operations
from stash.dispatch.result_limit import within_limit
from stash.dispatch.scoping import split_scope
from stash.dispatch.validation import read_arguments, suggestion
from stash.domain.access import OWNER, Caller
from stash.domain.credentials import MASK, mask
from stash.domain.errors import ForbiddenError, InvalidInputError, NotFoundError, StashError
from stash.domain.limits import KB
from stash.domain.text import clean
from stash.runtime import Runtime
from stash.store import keys

logger = logging.getLogger(__name__)

_DURATION = Histogram(
    "stash_operation_duration_seconds",
    "Time to run an operation.",
    ["operation"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 60),
)
_ERRORS = Counter(
    "stash_operation_errors", "Operations that failed, by HTTP status.", ["operation", "status"]
)


class Reply(NamedTuple):
    result: Any
    notices: list[str]


def find_operation(name: str) -> Operation:
    if operation := operations().get(name):
        return operation
    raise NotFoundError(f"There is no operation {name[:64]!r}.{suggestion(name, operations())}")


async def local_caller(runtime: Runtime) -> Caller:
    """A process with the database at hand is its owner, unless STASH_API_KEY narrows that."""
    if runtime.settings.api_key is None:
        return OWNER
    async with runtime.database.connect() as connection:
        return await keys.authenticate(connection, runtime.settings.api_key.get_secret_value())


async def invoke(runtime: Runtime, caller: Caller, name: str, given: Any) -> Reply:
    """Run an operation. Whatever goes wrong comes out as a StashError that is safe to show."""
    operation = find_operation(name)
    with accounted(name):
        return await _run(operation, Call(runtime, caller, name), given)


@contextmanager
def accounted(name: str) -> Iterator[None]:
    """Time an operation, count its failure, and keep an unexpected one from the caller."""
    started = time.perf_counter()
    try:
        yield
    except StashError as error:
        _ERRORS.labels(name, error.status).inc()
        raise
    except Exception as error:
        _ERRORS.labels(name, StashError.status).inc()
        logger.exception("%s failed", name)
        raise StashError(f"{name} failed inside Stash. The server's log has the cause.") from error
    finally:
        _DURATION.labels(name).observe(time.perf_counter() - started)


def require_scope(caller: Caller, operation: Operation) -> None:
    if not caller.scope.covers(operation.scope):
        raise ForbiddenError(
            f"{operation.name} needs a key with the {operation.scope} scope; "
            f"this one has {caller.scope}."
        )


async def _run(operation: Operation, call: Call, given: Any) -> Reply:
    require_scope(call.caller, operation)
    if not isinstance(given, dict):
        raise InvalidInputError("The arguments must be a JSON object.")
    scope, given = split_scope(operation, given)
    if _is_small(given):
        arguments = _read(operation, call, given)
    else:
        arguments = await asyncio.to_thread(_read, operation, call, given)
    result = call.as_seen(await scope.run(call, arguments))
    return Reply(result if operation.verbatim else within_limit(result, call.notices), call.notices)


def _is_small(given: dict[str, Any]) -> bool:
    """Whether reading the arguments is too quick to hold up other callers."""
    lists = (value if isinstance(value, list) else [value] for value in given.values())
    values = list(islice(chain.from_iterable(lists), 50))
    nested = any(isinstance(value, list | dict) for value in values)
    return len(values) < 50 and not nested and sum(len(str(value)) for value in values) < 16 * KB


def _read(operation: Operation, call: Call, given: dict[str, Any]) -> Arguments:
    if operation.verbatim:
        return read_arguments(operation.arguments, given)
    try:
        given = clean(given)
        # Validating first refuses oversized text before it is scanned for credentials.
        arguments = read_arguments(operation.arguments, given)
        read = arguments.model_dump(exclude_unset=True)
        masked = {name: value for name, value in mask(read).items() if value != read[name]}
    except RecursionError:
        raise InvalidInputError("The arguments are nested too deeply.") from None
    if not masked:
        return arguments
    call.notices.append(f"A credential or a private passage was masked as {MASK}.")
    return read_arguments(operation.arguments, given | masked)
