"""The built-in rules for goals, failures and hypotheses. The cases are model-labelled."""

from datetime import UTC, datetime

import pytest

from stash.domain.records import Kind
from stash.home import cache_folder
from stash.providers.local_embedder import LocalEmbedder
from stash_worker.reasoners.base import Episode, Subject
from stash_worker.reasoners.builtin.reasoner import BuiltinReasoner


@pytest.fixture(scope="module")
def effect():
    reasoner = BuiltinReasoner(LocalEmbedder(cache_folder()))

    async def of(said, kind, text, reason=""):
        episode = Episode(2, said, datetime(2024, 5, 1, tzinfo=UTC))
        review = await reasoner.review([episode], [Subject(1, kind, text, "", text, reason)])
        return review.findings[0].effect if review.findings else None

    return of


MIGRATE = "Migrate the billing database to Postgres 16"


@pytest.mark.parametrize(
    ("goal", "said", "expected"),
    [
        (MIGRATE, "Finished migrating the billing database to Postgres 16.", "complete"),
        (MIGRATE, "The billing database migration to Postgres 16 is complete.", "complete"),
        (MIGRATE, "The billing database has been migrated to Postgres 16.", "complete"),
        (MIGRATE, "Migrated half of the billing database to Postgres 16.", "progress"),
        (MIGRATE, "Migrated the billing database to Postgres 15.", "progress"),
        (MIGRATE, "We have not migrated the billing database to Postgres 16.", "progress"),
        (
            MIGRATE,
            "Finished the plan for migrating the billing database to Postgres 16.",
            "progress",
        ),
        (MIGRATE, "Migrating the billing database to Postgres 16 failed.", "progress"),
        (MIGRATE, "Migrated the search database to Postgres 16.", "progress"),
        (MIGRATE, "We will migrate the billing database to Postgres 16.", None),
        (MIGRATE, "Did we migrate the billing database?", None),
        (MIGRATE, "Tessaly owns the billing database.", None),
        ("Write the onboarding guide", "I wrote the onboarding guide today", "complete"),
        ("Write the onboarding guide", "Drafted two chapters of the onboarding guide", "progress"),
        (
            "Write the onboarding guide",
            "Wrote the first chapter of the onboarding guide",
            "progress",
        ),
        ("Write the onboarding guide", "Wrote a parser", None),
        (
            "Publish the refund policy in the mobile app",
            "The mobile app is written in Kotlin",
            None,
        ),
        ("Fix the login crash", "Fixed the login crash in 2.4.1", "complete"),
        ("Ship the mobile app", "The mobile app is live in both stores", "complete"),
    ],
)
async def test_goals(effect, goal, said, expected):
    assert await effect(said, Kind.GOAL, goal) == expected


DEPLOY = ("Deployed on Friday without running migrations", "The schema mismatch broke checkout")
BACKUP = ("The nightly backup failed", "The disk was full")


@pytest.mark.parametrize(
    ("failure", "said", "expected"),
    [
        (DEPLOY, "Deployed without running migrations again.", "repeat"),
        (DEPLOY, "Checkout is down with a schema mismatch after the release.", "repeat"),
        (DEPLOY, "Forgot to run the migrations before the deploy and checkout broke.", "repeat"),
        (DEPLOY, "Ran the migrations and deployed on Friday without errors.", None),
        (DEPLOY, "Never deploy on Friday without running migrations again.", None),
        (DEPLOY, "Fixed the schema mismatch that broke checkout.", None),
        (DEPLOY, "The checkout tests failed on a flaky selector.", None),
        (BACKUP, "The nightly backup failed again.", "repeat"),
        (BACKUP, "The nightly backup failed.", "repeat"),
        (BACKUP, "Last night's backup crashed because the disk filled up.", "repeat"),
        (BACKUP, "The nightly backup failed because the token expired.", None),
        (BACKUP, "The nightly backup did not fail.", None),
        (BACKUP, "The nightly backup ran again and succeeded.", None),
        (BACKUP, "The nightly backup runs at 02:00.", None),
    ],
)
async def test_failures(effect, failure, said, expected):
    assert await effect(said, Kind.FAILURE, *failure) == expected


CACHE = "The checkout timeouts are probably caused by the cache"


@pytest.mark.parametrize(
    ("hypothesis", "said", "expected"),
    [
        (CACHE, "The cache causes the checkout timeouts.", "supports"),
        (CACHE, "The checkout timeouts are due to the cache.", "supports"),
        (CACHE, "The cache causes the checkout timeouts, not the database.", "supports"),
        (CACHE, "The cache is not causing the checkout timeouts.", "refutes"),
        (CACHE, "We ruled out the cache as the cause of the checkout timeouts.", "refutes"),
        (CACHE, "Investigating whether the cache causes the checkout timeouts.", None),
        (CACHE, "I think the cache causes the checkout timeouts.", None),
        (CACHE, "The checkout cache timeout is 5 s.", None),
        (CACHE, "The cache causes the search timeouts.", None),
        (CACHE, "The checkout timeouts cause a cache flush.", None),
        ("The Vantry quota is 40 GB", "The Vantry quota is 400 GB.", "refutes"),
        ("The Vantry quota is 40 GB", "Vantry's quota is 40 GB.", "supports"),
        ("Corwyn speaks Welsh", "Corwyn speaks Tamil.", None),
        ("Odalys reports to Tessaly", "Tessaly reports to Odalys.", None),
    ],
)
async def test_hypotheses(effect, hypothesis, said, expected):
    assert await effect(said, Kind.HYPOTHESIS, hypothesis) == expected
