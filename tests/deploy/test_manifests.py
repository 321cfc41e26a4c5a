import os
import stat
import subprocess
from pathlib import Path

import click
import pytest
import yaml

from stash.cli.main import main
from stash.server.probes import PROBE_PATHS

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
CONTAINERS = [
    container
    for path in sorted((ROOT / "deploy/kubernetes").glob("*.yaml"))
    for resource in yaml.safe_load_all(path.read_text())
    if resource["kind"] == "Deployment"
    for container in resource["spec"]["template"]["spec"]["containers"]
]


def options(arguments):
    name, *rest = arguments
    return main.get_command(click.Context(main), name).make_context(name, rest).params


@pytest.mark.parametrize("service", ["server", "worker"])
def test_compose_runs_commands_that_open_the_scraped_port(service):
    assert options(SERVICES[service]["command"])["http_port"] == 9090


@pytest.mark.parametrize("container", CONTAINERS, ids=lambda container: container["name"])
def test_kubernetes_probes_ask_for_what_the_command_serves(container):
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    for name in ("startupProbe", "livenessProbe", "readinessProbe"):
        request = container[name]["httpGet"]
        assert request["path"] in PROBE_PATHS
        assert ports[request["port"]] == options(container["args"])["http_port"]


def test_compose_has_no_password_and_publishes_only_on_loopback():
    for service in SERVICES.values():
        assert all(n.endswith("_FILE") for n in service.get("environment", {}) if "PASSWORD" in n)
        assert all("127.0.0.1" in port for port in service.get("ports", []))
    assert "ports" not in SERVICES["postgres"] | SERVICES["prometheus"]


@pytest.mark.skipif(os.geteuid() != 0, reason="the script hands files to other users")
def test_passwords_are_made_once_and_kept_private(tmp_path):
    folders = [tmp_path / "postgres", tmp_path / "grafana"]
    for folder in folders:
        folder.mkdir()

    def passwords():
        subprocess.run(["sh", ROOT / "deploy/make-secrets.sh", *folders], check=True)
        return [(folder / "password").read_text() for folder in folders]

    postgres, grafana = first = passwords()
    assert passwords() == first
    assert len(postgres) == 48
    assert postgres != grafana
    assert (folders[0] / "pgpass").read_text() == f"*:*:*:stash:{postgres}\n"
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*/*")} == {0o600}
