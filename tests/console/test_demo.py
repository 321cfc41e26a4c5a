import re

from benchmarks.service import environment_with, run_cli

SIGHTS = [
    "A superseded fact",
    "A contradiction",
    "A note that may be outdated",
    "A line of the profile",
    "A causal chain",
    "A hypothesis",
]


def test_the_demo_runs_without_a_server_and_again_with_one(database_url, serve):
    alone = run_cli("demo", environment=environment_with(postgres_dsn=database_url))
    assert alone.returncode == 0, alone.stderr
    assert all(sight in alone.stdout for sight in SIGHTS)
    assert "stash serve" in alone.stdout

    service = serve()
    counts = service.call("stats")["counts"]
    served = service.cli("demo")
    assert served.returncode == 0, served.stderr
    assert service.call("stats")["counts"] == counts
    addresses = re.findall(r"^  (http\S+)$", served.stdout, re.MULTILINE)
    assert len(addresses) == len(SIGHTS)
    assert all(service.http.get(address).status_code == 200 for address in addresses)
    assert all(run["errors"] == [] for run in service.call("list_runs"))

    removal = served.stdout.rpartition("stash ")[2].split()
    assert service.cli(*removal).returncode == 0
    assert not any(service.call("stats")["counts"].values())
