import socket
from uuid import uuid4

import pytest

from stash.client import Stash


@pytest.fixture
def namespace():
    return f"/client/{uuid4().hex}"


@pytest.fixture
def memory(service):
    with Stash(service.url) as client:
        yield client


@pytest.fixture
def reserved():
    """A loopback port of our own, which refuses connections until it is told to listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.fixture
def refusing_url(reserved):
    return f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def hanging_url(reserved, refusing_url):
    reserved.listen()
    return refusing_url
