"""Masks credentials and `<private>` passages, in text and in decoded JSON."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, cast

from stash.domain.secret_names import RULES, Look, is_prose, is_secret, least_look, look_of
from stash.domain.text import Json, clean

MASK = "[REDACTED]"

Span = tuple[int, int]

# Fields that tell records apart, so two different values must not be masked into one.
_LABELS = ("speaker", "session", "source", "tags", "ref")
# A value is judged by its start, so that a scan stays linear.
_JUDGED = 300

# A tag alone between backticks is being talked about.
_PRIVATE_TAG = re.compile(r"(?i)<(/?)private(?:\s+\w+=[^<>]{0,200})?\s*>(?<!`<private>(?=`))")
_QUOTED = (
    r"""(?P<quote>\"{3}|\\?["'`])(?![\s),])"""
    r"(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])|''){1,8000}+)(?P=quote)"
)
# A bare value runs to white space, or to punctuation after which something else starts.
_NEXT_FIELD = r"[;,&][\w. -]{1,40}=|"
_BARE = (
    rf"""(?P<value>(?:(?!{_NEXT_FIELD},[\\"']{{0,2}}\w{{1,40}}[\\"']{{0,2}}:"""
    r"""|&&|</|\\[nr"]|["'`](?!\w)|[.,;*]{1,9}(?!\S))\S)++)"""
)
_VALUE = rf"""(?:{_QUOTED}|(?:\\?["'`](?=\w))?{_BARE})"""
_ARGUMENTS = r"(?:[^\s|]{1,300}+(?<![;&])(?: \\\n {0,9}| {1,9})){0,20}?"
_NAME_END = re.compile(
    r"(?i)(?=[ackmpst])(?:pass|pw|psk|secret|token|key|cred|salt|pepper|signature|phrase"
    r"|mnemonic|(?:auth|sig|pat|s(?:ession)?id)(?![a-z]))[\w-]{0,40}+"
)
_NAME_START = re.compile(r"(?<![\w.-])(?:[A-Za-z]++ )?[\w.-]*+\Z")
_SIGN = re.compile(
    r"""(?:[ ]\([^()\n]{1,30}\) | [ ]for[ ][\w .@-]{1,30}?(?=:|[ ]is[ ]))? [\\"'`\]*]{0,4}
    (?: (?P<block>:[ ][|>][+-]?\n(?P<indent>[ ]+))
      | (?P<assigns>[,\s]{1,20}"?(?:value|[A-Za-z]{0,12}Value)"?[ ]?[:=]
          | :[ ]?[A-Za-z]{3,9}[ ]= | >(?=[^<\n]{1,300}</)
          | [ \t]{0,20}(?:=>|:=|\?=|=(?![=>])|:(?!:)|：)) (?:\*\*(?=[ ]))?
      | (?P<says>[ ](?:is[ ]now|is|was|(?:(?:set|changed|reset)[ ])?to):?(?=[ ]) | [ ]{0,20}\|
          | [,(](?=[ ]?\\?["']))
      | (?=[ \t])
    ) [ \t]{0,20}+ (?:\*\*(?=\w) | &\w+[ ])?""",
    re.VERBOSE,
)
_REST_OF_LINE = re.compile(r"""(?: (?![#-]|//)(?:(?!\\n)[^\s"=:|])++(?![=:]))*""")
_TABLE = re.compile(r"(?m)^(?P<head>\|.*+)\n\|[ :|-]++\r?\n(?P<rows>(?:\|.*+\n?)++)")
_CELL = re.compile(r"\|[ `]*+((?:[^|\n`\\]|\\.)*+)[^|\n]*+")
_compiled = cache(re.compile)


def mask_text(text: str) -> str:
    for find in (_private, _prefixed, _placed, _assigned, _tabled):
        pieces, kept_from = [], 0
        for start, end in sorted(find(text)):
            if start >= kept_from:
                pieces += [text[kept_from:start], MASK]
            kept_from = max(kept_from, end)
        text = "".join([*pieces, text[kept_from:]])
    return text


def mask(value: Json, name: str = "") -> Json:
    """Mask every string in decoded JSON. `name` is the field that holds the value."""
    masked: Any = value
    if isinstance(value, str):
        masked = mask_text(value)
        if name in _LABELS and masked != value:
            fingerprint = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:16]
            masked = masked.replace(MASK, f"[REDACTED-{fingerprint}]", 1)
        elif is_secret(name[-80:], value[:_JUDGED], literal=True):
            masked = MASK
    elif isinstance(value, list | tuple):
        masked = type(value)(mask(item, name) for item in value)
    elif isinstance(value, dict):
        masked = {mask(key): mask(item, str(key)) for key, item in value.items()}
        for field in masked.keys() & {"facts", "claims"}:
            if masked.get("content") != value.get("content") and masked[field]:
                masked[field] = _still_stated(masked[field], value["content"], masked["content"])
    return cast(Json, masked)


def sanitise(value: Json) -> Json:
    """Return decoded JSON as it may be stored: cleaned, then masked."""
    return mask(clean(value))


def _still_stated(claims: Iterable[Any], content: object, masked: object) -> list[Any]:
    """Leave out a caller's claims that repeat what was masked in their episode."""
    before, after = str(content).casefold(), str(masked).casefold()

    def repeats(claim: Any) -> bool:
        said = (str(claim.get(part)).casefold() for part in ("entity", "value"))
        return any(text in before and text not in after for text in said)

    return [claim for claim in claims if not (isinstance(claim, dict) and repeats(claim))]


def _private(text: str) -> Iterator[Span]:
    """A passage that is never closed runs to the end, because the text may have been cut."""
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            yield start, tag.end()
    if depth:
        yield start, len(text)


def _prefixed(text: str) -> Iterator[Span]:
    for prefix, rest in RULES["prefixes"].items():
        if prefix in text:
            # After a line break that JSON has escaped, a token follows a letter.
            literal = re.escape(prefix)
            token = _compiled(rf"(?a){literal}(?<![\w-]{literal}(?<!\\n{literal})){rest}")
            yield from (found.span() for found in token.finditer(text))


def _placed(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for place in RULES["places"]:
        if place["hint"] in lowered:
            pattern = place["pattern"].replace("ARGUMENTS", _ARGUMENTS).replace("VALUE", _VALUE)
            for found in _compiled(pattern).finditer(text):
                start, end = _span_of(found)
                if look_of(text[start:end][:_JUDGED]) >= Look[place.get("least", "WORD")]:
                    yield start, end


def _assigned(text: str) -> Iterator[Span]:
    position = 0
    while named := _NAME_END.search(text, position):
        position = named.end()
        sign = _SIGN.match(text, position)
        before = text[max(named.start() - 60, 0) : named.start()].replace("\\n", "\n")
        lead = sign and _NAME_START.search(before)
        if sign and lead and (span := _secret_after(lead[0] + named[0], sign)):
            yield span
            position = span[1]


def _secret_after(phrase: str, sign: re.Match[str]) -> Span | None:
    """Find the secret that follows a name and its sign. `phrase` has one word before the name."""
    text, start = sign.string, sign.end()
    name = phrase.rpartition(" ")[2]
    name = phrase if name.isalpha() and name[1:].islower() else name
    least = least_look(name)
    if least is None or (name == "PASS" and sign[0] != "="):  # The second is a test's verdict.
        return None
    if not (found := _compiled(_VALUE).match(text, start, start + _JUDGED)):
        return None
    quoted = bool(found["quote"])
    in_shell = name.isupper() and (sign[0] == "=" or phrase.startswith(("ENV ", "setx ")))
    # In a .env file or YAML, `;` and `&` are part of the value. In a URL or a DSN they end it.
    runs_on = not quoted and (sign[0] == ": " or (in_shell and "_" in name))
    pattern = _compiled(_VALUE.replace(_NEXT_FIELD, "") if runs_on else _VALUE)
    found = pattern.match(text, start, start + _JUDGED) or found
    value = text[slice(*_span_of(found))]
    says_exactly = quoted and (sign["says"] or "").endswith(("is", "to"))
    if sign["assigns"] or sign["block"] or in_shell or says_exactly or name.startswith("-"):
        secret = is_secret(name, value, literal=quoted or in_shell)
    else:
        # With no sign of assignment this may be a sentence, so the value has to show more.
        needed = least + 1 if sign["says"] else max(least + 1, Look.OPAQUE)
        secret = look_of(value) >= needed and bool(re.search(r"\d", value))
    if not secret:
        return None
    if sign["block"]:
        block = _compiled(rf".*(?:\n{sign['indent']}.*)*").match(text, start)
        return block and block.span()
    start, end = _span_of(pattern.match(text, start) or found)
    if quoted or look_of(value) > Look.WORD:
        return start, end
    # A bare word may be a variable, or the start of a remark or of a passphrase.
    rest = _REST_OF_LINE.match(text, end, end + _JUDGED)
    words = [value, *(rest[0].split() if rest and not name.startswith("-") else ())]
    if in_shell or sign[0] == "=":
        is_variable = not in_shell and least_look(value) is not None
        return None if is_variable else (start, end if is_prose(words) or not rest else rest.end())
    is_variable = least_look(value) is not None and not (value.isalpha() and value.islower())
    if is_variable or is_prose(words) or len(words) == 2:
        return None
    return None if words[-1].endswith((".", "?")) else (start, start + len(" ".join(words)))


def _tabled(text: str) -> Iterator[Span]:
    """Find the secrets in a Markdown table, in the columns whose heading names one."""
    for table in _TABLE.finditer(text) if "--" in text else ():
        names = [name.strip(" *")[-80:] for name in _CELL.findall(table["head"])]
        start = table.start("rows")
        for row in table["rows"].split("\n"):
            for name, cell in zip(names, _CELL.finditer(row), strict=False):
                value = cell[1].rstrip()
                is_remark = " " in value or is_prose([value])
                if not is_remark and is_secret(name, value[:_JUDGED], literal=False):
                    yield start + cell.start(1), start + cell.start(1) + len(value)
            start += len(row) + 1


def _span_of(found: re.Match[str]) -> Span:
    """Return where a matched value is, without its quotes or a bracket that closes around it."""
    if found.groupdict().get("quoted"):
        return found.span("quoted")
    value = found["value"]
    kept = value.rstrip(")]}") if not re.search(r"[(\[{]", value) else value
    return found.start("value"), found.start("value") + len(kept)
