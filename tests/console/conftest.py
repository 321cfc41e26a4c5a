from html.parser import HTMLParser

import httpx2
import pytest

from benchmarks.service import running_stash
from tests.support.postgres import new_database


class Forms(HTMLParser):
    """Each form of a page as its address and the fields that it would send."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.found.append((given["action"].partition("?")[0], {}))
        elif tag == "input" and given.get("type") == "hidden":
            self.found[-1][1][given["name"]] = given["value"]


class Visitor(httpx2.Client):
    """A browser reduced to its cookies and forms."""

    def form(self, page, action):
        forms = Forms(page.text).found
        return next(fields for address, fields in forms if address.endswith(action))

    def submit(self, page, action, /, **fields):
        return self.post(action, data=self.form(page, action) | fields)

    def sign_in(self, key, path="/"):
        return self.submit(self.get(path), "/sign-in", key=key)


@pytest.fixture
def visitor():
    clients = []

    def arrive(service, **options):
        clients.append(Visitor(base_url=service.url, **{"follow_redirects": True, **options}))
        return clients[-1]

    yield arrive
    for client in clients:
        client.close()


@pytest.fixture(scope="module")
def keyed(postgres_url):
    """A server that has keys, and a way to make more."""
    with (
        new_database(postgres_url) as url,
        running_stash("--no-worker", postgres_dsn=url) as running,
    ):
        running.admin = running.call("create_key", name="admin", scope="admin")["key"]

        def new_key(name, **arguments):
            return running.call("create_key", running.admin, name=name, **arguments)["key"]

        running.new_key = new_key
        yield running
