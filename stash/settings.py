"""Every setting, each read from the environment variable `STASH_<NAME>`."""

import shlex
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stash.domain.durations import parse_duration
from stash.domain.errors import SetupError
from stash.home import cache_folder, home_folder


def _duration(value: object) -> object:
    return parse_duration(value) if isinstance(value, str) else value


def _comma_list(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _command_line(line: str) -> str:
    if not shlex.split(line):
        raise ValueError("name a program")
    return line


def _public_url(url: str, info: ValidationInfo) -> str:
    """Return the address with STASH_ROOT_PATH at its end, however it was written."""
    parts, prefix = urlsplit(url.strip()), info.data.get("root_path", "")
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1")
    if not (parts.scheme == "https" or is_local) or not parts.hostname or parts.username:
        raise ValueError("write an HTTPS address such as https://stash.example.com")
    if parts.path.rstrip("/").removesuffix("/mcp") not in ("", prefix):
        raise ValueError("set STASH_ROOT_PATH to the path in this address, or leave the path out")
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(':443')}{prefix}"


Duration = Annotated[timedelta, BeforeValidator(_duration)]
Share = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(gt=0)]
Lowered = BeforeValidator(str.lower)


class Endpoint(NamedTuple):
    base_url: str | None
    api_key: SecretStr | None


def _setting(default: object, description: str) -> Any:
    return Field(default, description=description)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STASH_", env_ignore_empty=True, frozen=True)

    home: Path = Field(
        default_factory=home_folder,
        description="Stash's own database and `.env`. The user's data folder; "
        "`/var/lib/stash` for root.",
    )
    cache: Path = Field(
        default_factory=cache_folder,
        description="PostgreSQL's binaries and the models. The user's cache folder; "
        "`/var/cache/stash` for root.",
    )
    postgres_dsn: SecretStr | None = _setting(
        None, "A PostgreSQL 15+ server with pgvector 0.8+. Unset: Stash runs its own."
    )
    pool_size: Count = _setting(10, "Database connections a process may hold.")

    openai_base_url: str | None = _setting(None, "An OpenAI-compatible endpoint for all models.")
    openai_api_key: SecretStr | None = _setting(None, "Its key.")
    provider_timeout: Duration = _setting("120s", "How long to wait for a model's reply.")

    reasoner_model: str | None = _setting(None, "The chat model. Unset: the built-in reasoner.")
    reasoner_command: Annotated[str, AfterValidator(_command_line)] | None = _setting(
        None, "A program that answers the worker's prompts: `claude`, `codex` or a command line."
    )
    reasoner_base_url: str | None = _setting(None, "Another endpoint for the chat model.")
    reasoner_api_key: SecretStr | None = _setting(None, "Another key for the chat model.")
    reasoner_prompt_tokens: Count = _setting(2500, "The size that a prompt stays under.")
    reasoner_daily_calls: Count = _setting(2000, "Chat calls a UTC day, over all workers.")

    local_judge: bool = _setting(
        True, "Without a chat model, whether a local one finds outdated and standing statements."
    )

    embedding_model: str | None = _setting(None, "A remote embedder. Unset: the local model.")
    embedding_base_url: str | None = _setting(None, "Another endpoint for the embedder.")
    embedding_api_key: SecretStr | None = _setting(None, "Another key for the embedder.")
    vector_dim: Count | None = _setting(None, "The size to ask a remote embedder for.")
    multilingual_model: str = _setting(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "The local model for text in other languages than English: a name on huggingface.co or a "
        "folder. It is fetched when a namespace first holds such text. `none` turns it off.",
    )
    reranker: str | None = _setting(
        None,
        "For `rerank`: an ONNX cross-encoder by hub name or folder, or a `/rerank` URL. "
        "Unset: a local cross-encoder, fetched on first use.",
    )
    reranker_api_key: SecretStr | None = _setting(None, "The key of a `/rerank` endpoint.")
    reranker_model: str | None = _setting(None, "The model to ask a `/rerank` endpoint for.")

    consolidation_interval: Duration = _setting("5m", "Time between the worker's runs.")
    consolidation_batch_size: Count = _setting(100, "Records that a stage takes at a time.")
    consolidation_window: Duration = _setting("168h", "The decay period.")
    decay_factor: Share = _setting(0.95, "What confidence is multiplied by in each period.")
    expiry_threshold: Share = _setting(0.1, "A record expires below this confidence.")
    hypothesis_auto_confirm_threshold: Share = _setting(0.9, "Support that confirms a hypothesis.")
    hypothesis_auto_reject_threshold: Share = _setting(0.9, "Refutation that rejects one.")
    context_ttl: Duration = _setting("1h", "How long a working context lasts.")
    restore_window: Duration = _setting("168h", "How long a forgotten record can be restored.")

    tools: Annotated[Literal["all", "core"], Lowered] = _setting(
        "all", "`core` offers MCP clients only the tools that a chat agent needs."
    )
    allowed_hosts: Annotated[list[str], NoDecode, BeforeValidator(_comma_list)] = _setting(
        [], "Host names that the server answers to besides loopback, once there are keys."
    )
    root_path: str = _setting("", "The path prefix that a reverse proxy strips, such as `/stash`.")
    public_url: Annotated[str, AfterValidator(_public_url)] | None = _setting(
        None, "The HTTPS address at which hosted clients reach Stash. Setting it turns on OAuth."
    )
    rate_limit: Count = _setting(1000, "Calls a second that one key may make to one server.")
    proxy_base_url: str | None = _setting(None, "The upstream of the memory proxy. Unset: off.")
    proxy_api_key: SecretStr | None = _setting(None, "The upstream's key.")

    url: str | None = _setting(None, "For the CLI, hooks and client: a server to talk to.")
    api_key: SecretStr | None = _setting(None, "Its key.")

    log_level: Annotated[Literal["debug", "info", "warn", "warning", "error"], Lowered] = _setting(
        "info", "`debug`, `info`, `warning` or `error`."
    )
    log_format: Annotated[Literal["text", "json"], Lowered] = _setting("text", "`text` or `json`.")

    @property
    def has_language_model(self) -> bool:
        return bool(self.reasoner_model or self.reasoner_command)

    @property
    def reasoner_name(self) -> str | None:
        """The language model as records name it. A command's arguments may hold a key."""
        program = self.reasoner_command and Path(shlex.split(self.reasoner_command)[0]).name
        return " ".join(filter(None, (program, self.reasoner_model))) or None

    @property
    def reasoner_endpoint(self) -> Endpoint:
        return self._endpoint(self.reasoner_base_url, self.reasoner_api_key)

    @property
    def embedding_endpoint(self) -> Endpoint:
        return self._endpoint(self.embedding_base_url, self.embedding_api_key)

    def _endpoint(self, base_url: str | None, api_key: SecretStr | None) -> Endpoint:
        return Endpoint(base_url or self.openai_base_url, api_key or self.openai_api_key)


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (
            f"STASH_{str(problem['loc'][0]).upper()}: "
            f"{problem['msg'].removeprefix('Value error, ')}."
            for problem in error.errors()
        )
        raise SetupError(" ".join(problems)) from None
