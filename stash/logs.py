"""Logging to standard error, with no memory text and no secrets."""

import logging
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from stash.domain.errors import StashError
from stash.settings import Settings

_FORMAT = "%(asctime)s %(levelname)s %(name)s %(message)s"
_OWN_LOGGERS = ("stash", "stash_worker")


class _WithoutContent(logging.Filter):
    """Exception messages and libraries' log arguments quote the data that they choked on."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] not in _OWN_LOGGERS:
            record.msg, record.args = str(record.msg).partition("\n")[0].partition(": ")[0], None
        if record.exc_info and record.exc_info[1]:
            record.exc_text = _describe(record.exc_info[1])
            record.exc_info = None
        return True


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    detail: Any = error if isinstance(error, StashError) else getattr(error, "sqlstate", "")
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}{type(error).__module__}.{type(error).__qualname__} {detail}".rstrip()


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    formatter = JsonFormatter if settings.log_format == "json" else logging.Formatter
    handler.setFormatter(formatter(_FORMAT))
    handler.addFilter(_WithoutContent())
    # Libraries stay at warnings whatever the setting: their debug output holds whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in _OWN_LOGGERS:
        logging.getLogger(name).setLevel(settings.log_level.upper())
