"""Clients for OpenAI-compatible endpoints, and what to tell people when one fails."""

from datetime import timedelta
from typing import TYPE_CHECKING

from stash.settings import Endpoint

if TYPE_CHECKING:
    from httpx2 import AsyncClient
    from openai import AsyncOpenAI, OpenAIError
    from pydantic import SecretStr

OPENAI_URL = "https://api.openai.com/v1"
REFUSALS = (400, 413, 422)


def openai_client(endpoint: Endpoint, timeout: timedelta) -> "AsyncOpenAI":
    """It never retries by itself, and takes no address or key from `OPENAI_` variables."""
    from openai import AsyncOpenAI

    return AsyncOpenAI(
        base_url=endpoint.base_url or OPENAI_URL,
        # Local servers take any key, and the library insists on one.
        api_key=endpoint.api_key.get_secret_value() if endpoint.api_key else "unset",
        timeout=timeout.total_seconds(),
        max_retries=0,
    )


def http_client(key: "SecretStr | None", seconds: float) -> "AsyncClient":
    from httpx2 import AsyncClient

    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    return AsyncClient(headers=headers, timeout=seconds, follow_redirects=True)


def is_refusal(error: "OpenAIError") -> bool:
    """Whether the provider is up and will not take this request. All else is an outage."""
    return getattr(error, "status_code", None) in REFUSALS


def describe_failure(error: "OpenAIError") -> str:
    """Never the provider's own message, which may quote the text that it was sent."""
    from openai import APIStatusError, APITimeoutError

    if isinstance(error, APIStatusError):
        return f"answered HTTP {error.status_code}"
    return "did not answer in time" if isinstance(error, APITimeoutError) else "cannot be reached"
