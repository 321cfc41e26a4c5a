import subprocess
import sys

from benchmarks.service import bearer
from tests.support.load import memory


def test_no_request_generated_from_the_openapi_document_causes_a_server_error(serve, tmp_path):
    server = serve()
    server.call("remember_many", items=[memory(number) for number in range(5)])
    # With a key of its own, it is not shut out when it creates one.
    key = server.call("create_key", name="schemathesis", scope="admin")["key"]
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--url", server.url, "--header", f"Authorization: Bearer {key}"),
            *("--checks", "not_a_server_error,response_schema_conformance"),
            *("--phases", "fuzzing", "--max-examples", "8", "--seed", "1"),
            *("--exclude-path", "/v1/revoke_key"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    metrics = server.http.get("/metrics", headers=bearer(key)).text
    assert metrics.count("stash_operation_duration_seconds_count{") > 38
    assert "Traceback" not in server.log.read_text()
