"""Masking of credentials in text. Each pattern needs a clear sign, so prose and hashes survive."""

import re

from stash.domain.text import Json, clean, map_strings

MASK = "[REDACTED]"

# Every pattern opens with a literal and bounds its repeats, which keeps a scan of 1 MB quick.
_PROVIDER_TOKENS = {
    "sk-": r"(?=[\w-]{0,200}?(?:\d|[A-Z]))(?=[\w-]{0,200}?[A-Za-z0-9]{12})[\w-]{20,}",
    "sk_": r"(?:live|test)_\w{16,}",
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"\w{24,}",
    "gh": r"[pousr]_[A-Za-z0-9]{30,}",
    "github_pat_": r"\w{30,}",
    "glpat-": r"[\w-]{20,}",
    "xox": r"[abeprs]-[\w-]{10,}",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35}",
    "ya29.": r"[\w-]{30,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "npm_": r"[A-Za-z0-9]{36}",
    "pypi-": r"AgE[\w-]{40,}",
    "SG.": r"[\w-]{22}\.[\w-]{43}",
    "stash_": r"[0-9a-f]{48}",
    "eyJ": r"[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]{8,}",
    "hooks.slack.com/services/": r"[\w/]{20,}",
}
_TOKENS = [
    (prefix, re.compile(rf"{re.escape(prefix)}(?<![\w-]{re.escape(prefix)}){rest}", re.ASCII))
    for prefix, rest in _PROVIDER_TOKENS.items()
]
# A block that was cut short is masked as far as its encoded lines go.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]{1,20000}+-){1,12}----END [A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\n){1,40}[\w+/=]{16,})+)"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}+:(?P<secret>[^\s/\"]{1,200})@")
_AUTHORIZATION = re.compile(r"B(?:earer|asic) (?P<secret>[\w.~+/-]{16,}=*)", re.ASCII)
_SECRET_WORDS = ("password", "passwd", "pwd", "secret", "token", "key")
_ASSIGNMENT = re.compile(
    r"(?P<name>password|passwd|_pwd|secret|token|(?:api|access|secret|private|account)[_ -]?key)"
    r"\\?[\"']?[ ]{0,3}(?P<sign>=|:)[ ]{0,3}(?P<quote>\\?[\"']?)"
    r"(?P<secret>[^\s\"'`\\,;&]{0,499}[^\s\"'`\\,;&.])",
    re.IGNORECASE,
)
_NOT_A_VALUE = re.compile(
    r"[$<{%*=\[]|.*[(\[]|(?:\w+\.)+[A-Za-z_]+$|(?:none|null|true|false)\b", re.I
)


def _is_value(match: re.Match[str]) -> bool:
    """False for a placeholder, a variable or code that fetches the secret."""
    return not _NOT_A_VALUE.match(match["secret"])


def _looks_random(secret: str) -> bool:
    return len(secret) >= 8 and bool(re.search(r"\d", secret) and re.search("[A-Za-z]", secret))


def _is_assigned_secret(match: re.Match[str]) -> bool:
    if not _is_value(match):
        return False
    literal = bool(match["quote"]) or (match["name"].isupper() and match["sign"] == "=")
    is_password = match["name"].lower() in ("password", "passwd", "_pwd")
    return (literal and is_password) or _looks_random(match["secret"])


def _hide(match: re.Match[str], is_secret: bool) -> str:
    if not is_secret:
        return match[0]
    start, end = (position - match.start() for position in match.span("secret"))
    return match[0][:start] + MASK + match[0][end:]


def mask_text(text: str) -> str:
    text = _PRIVATE_KEY.sub(MASK, text)
    for prefix, token in _TOKENS:
        if prefix in text:
            text = token.sub(MASK, text)
    text = _URL_PASSWORD.sub(lambda match: _hide(match, match["secret"][0] not in "$<{*"), text)
    text = _AUTHORIZATION.sub(lambda match: _hide(match, _looks_random(match["secret"])), text)
    lowered = text.lower()
    if any(word in lowered for word in _SECRET_WORDS):
        text = _ASSIGNMENT.sub(lambda match: _hide(match, _is_assigned_secret(match)), text)
    return text


def mask(value: Json) -> Json:
    """Mask every string in decoded JSON."""
    return map_strings(mask_text, value)


def sanitise(value: Json) -> Json:
    """Decoded JSON as it may be stored: cleaned, then masked."""
    return mask(clean(value))
