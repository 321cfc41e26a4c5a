"""Reads a DSN as libpq does, for asyncpg, which knows only part of the syntax."""

import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode

from stash.domain.errors import SetupError

CONNECT_SECONDS = 5

_PLAIN_SOCKET = re.compile(
    r"postgresql://(?P<user>\w+)@/(?P<dbname>\w+)\?host=(?P<host>[^&=]+)&port=(?P<port>\d+)"
)
# Parameters that are not listed here or read below, such as `keepalives`, have no effect.
_PASSED_ON = {
    *("user", "password", "passfile", "dbname", "service", "krbsrvname", "gsslib"),
    *("sslmode", "sslcert", "sslkey", "sslpassword", "sslrootcert", "sslcrl", "sslnegotiation"),
    *("ssl_min_protocol_version", "ssl_max_protocol_version", "options", "application_name"),
}
_MALFORMED = (
    "STASH_POSTGRES_DSN must look like postgres://user:password@host:5432/database. "
    "Percent-encode any @ / % or space in the password."
)


@dataclass(frozen=True, slots=True)
class Server:
    """One of a DSN's hosts."""

    label: str
    url: str = field(repr=False)
    timeout: float
    tls: ssl.SSLContext | None = field(default=None, compare=False)


def read_parameters(dsn: str) -> dict[str, str]:
    """libpq's parameters by name, from a URL or from `key=value` pairs."""
    if own := _PLAIN_SOCKET.fullmatch(dsn):  # Spares most processes the loading of psycopg.
        return {name: unquote(value) for name, value in own.groupdict().items()}

    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        return {name: str(value) for name, value in conninfo_to_dict(dsn.strip()).items()}
    except (ProgrammingError, UnicodeError) as error:
        # libpq's other complaints quote the text around the fault, which may be the password.
        if unknown := re.search(
            r'invalid (?:URI query parameter:|connection option) "\w+"', str(error)
        ):
            raise SetupError(f"STASH_POSTGRES_DSN has an {unknown[0]}. Remove it.") from None
        raise SetupError(_MALFORMED) from None


def read_servers(dsn: str) -> list[Server]:
    parameters = read_parameters(dsn)
    hosts = parameters.get("host", parameters.get("hostaddr", "")).split(",")
    if "hostaddr" in parameters and parameters.get("sslmode") != "verify-full":
        hosts = parameters["hostaddr"].split(",")
    ports = parameters.get("port", "").split(",")
    if len(ports) == 1:
        ports *= len(hosts)
    timeout = parameters.get("connect_timeout", "0")
    if (
        len(ports) != len(hosts)
        or not all(re.fullmatch("[0-9]{0,5}", number) for number in [*ports, timeout])
        or any("@" in host and not host.startswith("/") for host in hosts)
    ):
        raise SetupError(_MALFORMED)
    shared = {"application_name": "stash", "TimeZone": "UTC", "target_session_attrs": "any"}
    shared |= {name: value for name, value in parameters.items() if name in _PASSED_ON}
    shared |= _security(parameters)
    tls = _system_trust(shared) if shared.get("sslrootcert") == "system" else None
    return [
        Server(
            label=f"{host or os.environ.get('PGHOST', 'localhost')}:{port or 5432}",
            url=_url(host, port, shared),
            timeout=int(timeout or 0) or CONNECT_SECONDS,
            tls=tls,
        )
        for host, port in zip(hosts, ports, strict=True)
    ]


def writable(dsn: str) -> dict[str, str]:
    """Parameters with which libpq itself finds the server that takes writes."""
    defaults = {"connect_timeout": str(CONNECT_SECONDS)}
    required = {"target_session_attrs": "read-write", "client_encoding": "UTF8"}
    return defaults | read_parameters(dsn) | required


def _security(parameters: dict[str, str]) -> dict[str, str]:
    """A demand that asyncpg cannot meet is met in another way or refused, never dropped."""
    unmet = [name for name in ("require_auth", "requirepeer", "sslcrldir") if parameters.get(name)]
    if parameters.get("gssencmode") == "require":
        unmet.append("gssencmode")
    if unmet:
        raise SetupError(
            f"Stash cannot honour {unmet[0]} in STASH_POSTGRES_DSN. "
            "Remove it, and use sslmode=verify-full to be sure of the server."
        )
    roots = parameters.get("sslrootcert", "")
    # Channel binding and a verified certificate both rule out a man in the middle.
    if roots == "system" or parameters.get("channel_binding") == "require":
        return {"sslmode": "verify-full", "sslrootcert": roots or "system"}
    return {}


def _system_trust(parameters: dict[str, str]) -> ssl.SSLContext:
    """Trust the system's roots, which may be a folder: asyncpg by itself reads only a file."""
    names = ("sslcert", "sslkey", "sslcrl")
    cert, key, crl = (parameters.get(n) or os.environ.get(f"PG{n.upper()}") for n in names)
    context = ssl.create_default_context()
    try:
        if cert:
            context.load_cert_chain(cert, key, parameters.get("sslpassword", ""))
        if crl:
            context.load_verify_locations(crl)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    except OSError as error:
        raise SetupError(f"The DSN's sslcert, sslkey or sslcrl cannot be read: {error}.") from None
    if parameters.get("ssl_min_protocol_version") == "TLSv1.3":
        context.minimum_version = ssl.TLSVersion.TLSv1_3
    return context


def from_pgx(url: str) -> str:
    """Rewrite a URL for Go's driver, which takes its own parameters and the server's too."""
    from psycopg.pq import Conninfo

    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    base, _, query = url.partition("?")
    given = dict(parse_qsl(query))
    kept = {name: value for name, value in given.items() if name in known}
    # Of the others, only this one changes what is read.
    if path := given.get("search_path", "").replace(" ", ""):
        kept["options"] = f"{kept.get('options', '')} -c search_path={path}"
    return f"{base}?{urlencode(kept, quote_via=quote)}"


def _url(host: str, port: str, parameters: dict[str, str]) -> str:
    if ":" in host and not host.startswith("/"):
        host = f"[{host}]"
    given = {name: v for name, v in {"host": host, "port": port, **parameters}.items() if v}
    return f"postgresql://?{urlencode(given, quote_via=quote)}"
