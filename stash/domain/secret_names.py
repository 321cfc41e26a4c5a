"""Decides whether a value is a secret, from how it looks and from the name that it is given."""

import re
import tomllib
from enum import IntEnum
from functools import lru_cache
from importlib.resources import files

RULES = tomllib.loads((files("stash.domain") / "credentials.toml").read_text("utf-8"))
_WORDS = {name: frozenset(words.split()) for name, words in RULES["words"].items()}


class Look(IntEnum):
    """How much a value looks like a secret. The plainer its name, the more it has to."""

    REFERENCE = 0  # $DB_PASSWORD, <your key>, ~/.ssh/id_ed25519
    WORD = 1  # swordfish
    PHRASE = 2  # blue-otter-42, postgres-auth-v2
    OPAQUE = 3  # hunter2, p@ssword
    RANDOM = 4  # Zx81Qw7Lm20Vb4Tn


_REFERENCE = re.compile(
    r"""\$[{(] | \$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*|\d)$ | \$env: | %\w+%$ | %[s(]
    | \#?\{[\w.()\[\]'" ]*\}$
    | \{\{ | <[^>]*>$ | <[a-zA-Z -]+$ | \[REDACTED | \[[\w ]*\]$ | \W*$ | ![A-Za-z]+$ | --?[a-z-]+$
    | .*(?:\*{3}|\.{3}|…|•|(?i:x{5}|redacted|placeholder)) | (?i:(?:\w+[_-])?your[_ -]|x+$)
    | (?:~|\.\.?|\$\w+)/ | [A-Z]:\\ | /(?:[a-z.][\w.-]{0,15}/|[a-z]+$) | [a-z_-]+/[a-z\d_./-]+$
    | [a-z][a-z\d+]*:// | (?:arn|vault|env|file|ssm): | ENC\[ | id_(?:rsa|ed25519|ecdsa)
    | [\w./-]+\.(?:pem|key|pub|crt|p8|p12|pfx|jks|json|ya?ml|txt|env|gpg|md|py|[jt]s)$
    | [A-Z][A-Z\d_]*_(?:KEY|TOKEN|SECRET|PASS|PASSWORD)$ | (?:process\.env|var|secrets)\.
    | (?i:sha-?\d|md5|argon2|pbkdf2|base64|scram-|utf-?8|oauth2|ed25519|aes-?\d|[rhe]s256|rsa-?\d)
      [\w-]{0,12}$""",
    re.VERBOSE,
)
# A call, an index or an attribute, unless it is in quotes or in a shell's variable.
_CODE = re.compile(
    r"""[A-Za-z_][A-Za-z_.:]*(?:\d\d[a-z.]*)?[(\[](?:$|["'$]|[\w.+-]*(?:[)\](,=]|$))
    | (?:[A-Za-z_]+\??\.)+[A-Za-z_]+!?$ | \w+(?:[?!]?\.\w+)+[(\[] | [{\[*_]+["'(][A-Za-z_]""",
    re.VERBOSE,
)
_LOWER = r"[^\W\dA-Z_]"
_PLAIN_WORD = re.compile(
    rf"(?:[A-Z]*+{_LOWER}{{0,18}}+(?:[A-Z]{_LOWER}{{2,18}}+)*+(?:'s)?\d{{0,8}}[A-Za-z]?)[,:!?]?"
)
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+(?:64)?")


def look_of(value: str) -> Look:
    if _REFERENCE.match(value) or value.lower() in _WORDS["prose"]:
        return Look.REFERENCE
    parts = re.split(r"[-_./: ]", value)
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if (mixed and len(parts) == 1) or not all(map(_PLAIN_WORD.fullmatch, parts)):
        if len(value) >= 6 and (mixed or value.isascii()):
            return Look.RANDOM if mixed and len(value) >= 16 else Look.OPAQUE
        return Look.WORD
    return Look.PHRASE if (mixed and value[0].isalpha()) or value.count("-") > 1 else Look.WORD


@lru_cache(maxsize=1024)
def least_look(name: str) -> Look | None:
    """Return how a value must look to be a secret under this name, or None if none is."""
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    while words and words[-1] in _WORDS["suffixes"]:
        words.pop()
    if not words:
        return None
    *before, last = words
    if "".join(words).endswith(tuple(_WORDS["passwords"])):
        return None if before[-1:] in (["min"], ["max"]) else Look.WORD
    if not _WORDS["public"].isdisjoint(before) and _WORDS["private"].isdisjoint(before[-1:]):
        return None
    if last in _WORDS["short_passwords"]:
        return Look.OPAQUE if " " in name else Look.WORD
    if last in ("key", "secret", "token") and not _WORDS["private"].isdisjoint(before[-2:]):
        return Look.PHRASE
    if last in _WORDS["secrets"] or last.endswith(("secret", "token", "secretkey", "accesskey")):
        return Look.PHRASE if name.isupper() or last == "apikey" else Look.OPAQUE
    if last in _WORDS["keys"]:
        return Look.OPAQUE if name.isupper() and before and last == "key" else Look.RANDOM
    return None


def is_secret(name: str, value: str, *, literal: bool) -> bool:
    """Judge a value that is assigned to a name. A literal is quoted, so it is not code or prose."""
    least = least_look(name)
    if least is None or (len(value) < 8 and least > Look.WORD) or len(value) < 4:
        return False
    if not literal and _CODE.match(value):
        return False
    if " " in value and (least > Look.PHRASE or _is_message(value)):
        return False
    return look_of(value) >= (Look.WORD if literal and least is Look.PHRASE else least)


def is_prose(words: list[str]) -> bool:
    """Tell a remark such as "rotated on Monday" from a passphrase such as "correct horse"."""
    return words[0].endswith(("ed", "ly", "ing")) or any(
        word.lower().strip("(),.:") in _WORDS["prose"] for word in words
    )


def _is_message(value: str) -> bool:
    """Recognise a form's label or error, as in {"password": "Enter your password"}."""
    return bool(re.search(r"(?i)\b(?:passwor[dt]|api key|must|required|invalid|enter)\b", value))
