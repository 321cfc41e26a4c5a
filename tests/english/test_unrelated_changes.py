"""Over time, every change to a subject meets all that is known of it. Model-labelled."""

from collections import Counter
from datetime import UTC, datetime

import pytest

from stash.domain.english import read_episode, relate
from stash.domain.statements import Relation

PERSON_STATES = """
lives in Porto; works at Brightloom; is a nurse; is 34; is tall; is married; is vegetarian;
is Spanish; has two cats; drives a Kia; speaks French; plays the cello; studies at Leeds;
is allergic to nuts; prefers tea; uses Firefox; is on the board; is in a book club;
goes to the gym; runs every morning; wakes up at 6; earns 50,000 a year; weighs 60 kg;
banks with Monzo; is friends with Bo; reports to Cy; owns a flat in Faro; is from Braga;
takes 20 mg of iron; is learning Greek; volunteers at Shelter; likes Radiohead; works from home;
sits on floor 3; is Bo's sister; is left-handed; has 3 siblings"""
PERSON_CHANGES = """
switched to oat milk; changed her email to a@b.example; upgraded to an iPhone 16;
moved her desk to the window; now cycles to work; became a mother; got a new laptop;
joined a choir; stopped eating sugar; has started swimming; switched to Spotify;
now sleeps 8 hours; was moved to the night shift; is now 3 months sober; changed her password;
renamed her blog to Driftwood; now pays 40 euros for internet; switched dentists;
moved to a standing desk; is now a certified diver; upgraded to business class; sold her guitar;
now meets Di on Fridays; cut her screen time to 2 hours; raised her savings rate to 20%;
transferred 500 euros to Bo; is now in a good mood; left the party; switched gyms to PureGym;
now reads 20 pages a day"""
SERVICE_STATES = """
runs on Kubernetes; is written in Go; listens on port 8080; uses Redis; is owned by Bo;
is stateless; has 3 replicas; logs to Loki; is deployed in Frankfurt; depends on Kafka;
costs 200 dollars a month; is called by the gateway; stores files in S3;
is monitored by Datadog; is public; restarts every night; handles 500 requests per second;
is licensed under MIT; is slow; requires TLS; is tested with pytest; is in beta;
is documented in Notion; uses 2 GB of memory; is version 3.1"""
SERVICE_CHANGES = """
now sends metrics to Prometheus; was renamed to Osprey; was moved to a monorepo;
now supports gRPC; was upgraded to OpenSSL 3; switched to structured logging;
now retries 3 times; was migrated to Terraform; is now covered by the SLA;
now times out after 5 seconds; was switched to UTC; now runs a nightly cleanup;
was updated to the new logo; is now rate limited; now uses OAuth;
was moved to the platform team; now has 80% coverage; was changed to use feature flags;
is now read-only on Sundays; now starts in 2 seconds; was rolled back to last week's build;
now caches responses for 60 seconds; was bumped to priority 1; dropped support for IE11"""


def statements(subject, predicates):
    texts = (f"{subject} {predicate.strip()}." for predicate in predicates.split(";"))
    return [s for text in texts for s in read_episode(text, None, datetime.now(UTC)).statements]


@pytest.mark.parametrize(
    ("subject", "states", "changes"),
    [
        ("Ana", PERSON_STATES, PERSON_CHANGES),
        ("The Orrin service", SERVICE_STATES, SERVICE_CHANGES),
    ],
    ids=["person", "service"],
)
def test_a_change_to_something_else_retires_nothing_and_seldom_asks(subject, states, changes):
    found = Counter(
        relate(state, change)
        for state in statements(subject, states)
        for change in statements(subject, changes)
    )
    assert found.total() > 500
    assert found[Relation.REPLACES] == found[Relation.SAME] == 0
    assert found[Relation.CONFLICTS] < 0.05 * found.total()
