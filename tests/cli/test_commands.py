import json
import socket
from contextlib import suppress

import psutil

from benchmarks.service import environment_with, run_cli, running_stash
from tests.support.processes import eventually


def as_json(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_commands_work_without_a_server(database_url, tmp_path):
    settings = tmp_path / "settings.env"
    settings.write_text(f'STASH_POSTGRES_DSN="{database_url}"\n')
    stored = as_json(run_cli("remember", "-", "--json", "--env-file", settings, input="piped"))
    [episode] = as_json(run_cli("--env-file", settings, "list-episodes", "--json"))
    assert (episode["id"], episode["content"]) == (stored["id"], "piped")


def test_commands_go_through_a_named_server_and_print_tables(service):
    environment = environment_with(url=service.url)
    content = "Ship [bold]it[/bold] \x1b]0;title\x07now"
    run_cli("goal", "create", content, "-n", "/cli", "--priority", 3, environment=environment)
    [goal] = service.call("list_goals", namespaces="/cli")
    assert (goal["content"], goal["priority"]) == (content, 3)
    table = run_cli("goal", "list", "--namespace", "/cli", environment=environment).stdout
    assert "Ship [bold]it[/bold]" in table
    assert "\x1b" not in table


def test_a_failure_is_one_sentence_and_a_non_zero_exit(service):
    failed = service.cli("goal", "complete", 999_999_999)
    assert failed.returncode == 1
    assert failed.stderr.startswith("Error: id: there is no goal 999999999.")


def test_the_current_folders_settings_are_never_read(service, tmp_path):
    (tmp_path / ".env").write_text("STASH_URL=not-an-address\n")
    assert as_json(service.cli("goal", "list", "-n", "/none", "--json", cwd=tmp_path)) == []


def test_a_bad_setting_is_named():
    failed = run_cli("goal", "list", environment=environment_with(context_ttl="soon"))
    assert failed.stderr.startswith("Error: STASH_CONTEXT_TTL: write a duration")


def test_a_busy_port_names_the_option():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = run_cli("serve", "--port", taken.getsockname()[1])
    assert failed.returncode == 1
    assert "is in use" in failed.stderr
    assert "--port" in failed.stderr


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "worker" in child.cmdline()]


def test_the_worker_is_restarted_and_never_outlives_the_server(serve):
    server = serve()
    [first] = eventually(lambda: workers_of(server))
    first.kill()
    [second] = eventually(lambda: [w for w in workers_of(server) if w.pid != first.pid])
    server.process.kill()
    eventually(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_the_second_port_has_only_probes_and_metrics(serve):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = serve("--no-worker", "--http-port", port)
    server.call("create_key", name="root")
    private = f"http://127.0.0.1:{port}"
    assert "stash_build_info" in server.http.get(f"{private}/metrics").text
    assert server.http.get(f"{private}/readyz").text == "ready"
    assert server.http.post(f"{private}/v1/list_goals").status_code == 404


async def test_acknowledged_writes_survive_kill_9_of_everything(tmp_path):
    home = tmp_path / "own"
    with running_stash(home=home) as server:
        async with server.mcp() as tools:
            ids = [(await tools.call("remember", content=f"note {n}"))["id"] for n in range(20)]
        [pid_file] = home.rglob("postmaster.pid")
        roots = [
            psutil.Process(int(pid_file.read_text().split()[0])),
            psutil.Process(server.process.pid),
        ]
        for process in [*roots, *(child for root in roots for child in root.children())]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    with running_stash(home=home) as server:
        assert sorted(episode["id"] for episode in server.call("list_episodes")) == ids
    assert server.process.returncode == 0
    assert not pid_file.exists()
