import json
import subprocess

from benchmarks.service import STASH, bearer, environment_with, run_cli
from tests.support.postgres import execute
from tests.support.processes import eventually
from tests.transfer import samples
from tests.transfer.samples import json_lines


def test_the_commands_work_through_a_server_with_keys(serve, tmp_path):
    server = serve("--no-worker")
    key = server.call("create_key", name="admin", namespace="/ash", scope="admin")["key"]
    writer = server.call("create_key", key, name="writer", namespace="/", scope="write")["key"]
    environment = environment_with(url=server.url, api_key=key)

    def cli(*arguments):
        ran = run_cli(*arguments, "--json", environment=environment, cwd=tmp_path)
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)

    (tmp_path / "rows.csv").write_bytes("text;date\r\nCafé;01/02/2024\r\n".encode("cp1252"))
    (tmp_path / "s1.jsonl").write_text(samples.transcript(str(tmp_path)))
    entry = cli("import", "rows.csv", "s1.jsonl", "--encoding", "cp1252", "--dates", "dmy")
    assert (entry["namespace"], entry["added"]) == ("/", 3)
    assert len(server.call("list_episodes", key, namespaces="/projects")) == 2
    assert cli("export", "pack.jsonl")["records"] == 3
    assert (tmp_path / "pack.jsonl").stat().st_mode & 0o077 == 0
    copy = cli("import", "pack.jsonl", "--namespace", "/copy")
    assert cli("rollback", copy["id"])["erased"] == 3

    def upload(token, body, **parameters):
        path = "/v1/files/import"
        return server.http.post(path, content=body, params=parameters, headers=bearer(token))

    assert upload(key, "text\nHello\n", name="a.csv", namespace="/b").json()["namespace"] == "/b"
    assert upload(None, "text\nHello\n", name="a.csv").status_code == 401
    assert upload(writer, "text\nHello\n", name="a.csv").status_code == 403
    assert upload(key, "{}", encoding="rot13").status_code == 400
    assert "line 2" in upload(key, '{"text": "a"}\n{').json()["detail"]
    # A name is only a name, and a folder in a transcript is only text.
    assert upload(key, b"", name=str(tmp_path / "rows.csv")).status_code == 400
    assert upload(key, samples.transcript(str(tmp_path)), namespace="/c").json()["added"] == 2
    assert len(server.call("list_namespaces", key, namespaces="/c")) == 1

    (tmp_path / "pack.jsonl").write_text(
        (tmp_path / "pack.jsonl").read_text().replace("Café", "Bar")
    )
    refused = run_cli("import", tmp_path / "pack.jsonl", environment=environment)
    assert (refused.returncode, "does not match its hash" in refused.stderr) == (1, True)


def test_the_commands_work_without_a_server_and_in_a_pipe(database_url):
    here = {"environment": environment_with(postgres_dsn=database_url)}
    imported = run_cli("import", "-", "-n", "/a", input=json_lines({"content": "Hello"}), **here)
    assert "1 added" in imported.stdout, imported.stderr
    pack = run_cli("export", "-", "--namespaces", "/a", **here).stdout
    dry_run = run_cli("import", "-", "--dry-run", input=pack, **here)
    assert dry_run.stdout.startswith("Dry run into /a: 0 added, 1 already there")


def test_a_killed_import_leaves_nothing(database_url, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(json_lines(*({"content": f"Row {n}"} for n in range(10_000))))
    environment = environment_with(postgres_dsn=database_url)
    with subprocess.Popen([*STASH, "import", path], env=environment) as importer:
        # Ids are taken whether or not their transaction commits.
        eventually(lambda: execute(database_url, "SELECT last_value > 1000 FROM stash.ids")[0][0])
        importer.kill()
    left = "SELECT (SELECT count(*) FROM stash.records), (SELECT count(*) FROM stash.imports)"
    assert execute(database_url, left) == [(0, 0)]
