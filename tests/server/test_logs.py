from tests.support.postgres import execute


def test_an_unexpected_failure_shows_its_data_to_neither_the_caller_nor_the_log(
    serve, database_url
):
    server = serve("--no-worker", log_level="debug", log_format="json")
    key = server.call("create_key", name="root")["key"]
    execute(database_url, "ALTER TABLE stash.records ADD CHECK (content NOT LIKE '%ZEPHYR%')")
    failed = server.post("remember", key, content="The vault phrase is ZEPHYR-PLUM")
    server.http.post("/mcp", content=b'{"ZEPHYR": ', headers={"Authorization": f"Bearer {key}"})
    assert failed.status_code == 500
    assert "records" not in failed.text
    log = server.log.read_text()
    assert "CheckViolationError" in log
    assert "ZEPHYR" not in log + failed.text
    assert key not in log
