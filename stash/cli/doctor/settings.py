"""The settings, in a form that can be pasted into a bug report."""

import os
import re
from contextlib import suppress
from datetime import timedelta
from difflib import get_close_matches

from pydantic import SecretStr

from stash.database.dsn import read_parameters, read_servers
from stash.domain.credentials import mask_text
from stash.domain.errors import SetupError
from stash.settings import Settings

HIDDEN = "***"

_NAMES = {f"STASH_{name.upper()}": name for name in Settings.model_fields}
_OPEN_PARAMETERS = ("host", "port", "dbname", "user", "sslmode")


def shown_settings(settings: Settings) -> dict[str, str]:
    shown = {variable: _shown(getattr(settings, name)) for variable, name in _NAMES.items()}
    if settings.postgres_dsn:
        with suppress(SetupError):
            dsn = settings.postgres_dsn.get_secret_value()
            read_servers(dsn)  # In a malformed DSN, part of the password may pass for the host.
            shown["STASH_POSTGRES_DSN"] = " ".join(
                f"{name}={value if name in _OPEN_PARAMETERS else HIDDEN}"
                for name, value in read_parameters(dsn).items()
            )
    return shown


def misspelt_settings() -> dict[str, str]:
    """Each unknown variable that resembles a setting, with that setting."""
    known = {*_NAMES, "STASH_HOOKS", "STASH_AUTOSTART"}  # Hooks read these two themselves.
    unknown = (v for v in os.environ if v.startswith("STASH_") and v not in known)
    return {v: close[0] for v in unknown if (close := get_close_matches(v, _NAMES, 1, 0.8))}


def _shown(value: object) -> str:
    match value:
        case None:
            return ""
        case SecretStr():
            return HIDDEN
        case timedelta():
            seconds = value.total_seconds()
            unit, size = next((u for u in (("h", 3600), ("m", 60)) if not seconds % u[1]), ("s", 1))
            return f"{seconds / size:g}{unit}"
        case list():
            return ",".join(value)
        case str():  # A URL or a command line may carry a password or a token.
            return re.sub(r"(?<=://).*(?=@)|(?<=\?).+", HIDDEN, mask_text(value))
    return str(value)
