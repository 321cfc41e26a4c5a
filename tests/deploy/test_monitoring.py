import json
import re
import subprocess
from pathlib import Path

import httpx2
import yaml

from tests.support.infrastructure import daemon, program, unused_port
from tests.support.load import memory
from tests.support.processes import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]


def promtool(*arguments):
    run = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_each_alert_fires_when_it_should_and_not_before():
    cases = DEPLOY / "prometheus/alerts.test.yml"
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", cases)
    assert set(re.findall(r"alertname: (\w+)", cases.read_text())) == {r["alert"] for r in RULES}


def test_a_real_prometheus_has_data_for_every_panel_and_every_alert(serve, tmp_path):
    executable, port, metrics_port = program("prometheus"), unused_port(), unused_port()
    server = serve("--http-port", metrics_port)
    server.call("remember_many", items=[memory(number) for number in range(5)])
    server.consolidate()
    server.post("remember")

    job = {"job_name": "stash", "static_configs": [{"targets": [f"127.0.0.1:{metrics_port}"]}]}
    configuration = tmp_path / "prometheus.yml"
    configuration.write_text(
        yaml.dump({"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]})
    )
    command = [
        executable,
        f"--config.file={configuration}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]

    def has_data(query):
        query = query.replace("$__rate_interval", "1m")
        reply = httpx2.get(f"http://127.0.0.1:{port}/api/v1/query", params={"query": query})
        series = reply.json()["data"]["result"] if reply.is_success else []
        return any(each["value"][1] != "NaN" for each in series)

    panels = json.loads((DEPLOY / "grafana/dashboards/stash.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    queries += {name for rule in RULES for name in re.findall(r"\bstash_\w+", rule["expr"])}
    with daemon(command, port):
        recalls = "rate(stash_operation_duration_seconds_count{operation='recall'}[1m]) > 0"
        eventually(lambda: server.call("recall", query="svc1") and has_data(recalls))
        assert [query for query in queries if not has_data(query)] == []
