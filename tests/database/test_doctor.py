import json

import pytest

from benchmarks.service import environment_with, run_cli
from stash.cli.doctor import models
from stash.domain.errors import StashError
from stash.settings import Settings
from tests.support.infrastructure import unused_port
from tests.support.postgres import execute
from tests.support.processes import eventually
from tests.support.scripted_model import completion
from tests.support.scripted_reasoner import answering


def doctor(*arguments, **settings):
    return run_cli("doctor", *arguments, environment=environment_with(**settings))


def statuses(run):
    return {(check["check"], check["status"]) for check in json.loads(run.stdout)["checks"]}


def test_a_healthy_service_passes(service):
    eventually(lambda: ("worker", "ok") in statuses(service.cli("doctor", "--json")))
    report = service.cli("doctor")
    assert report.returncode == 0
    assert "pgvector" in report.stdout
    assert "STASH_CONSOLIDATION_INTERVAL=5m" in report.stdout


def test_remote_models_are_really_asked_and_a_missing_worker_is_a_warning(database_url, model):
    settings = {
        "postgres_dsn": database_url,
        "openai_base_url": model.url,
        "reasoner_model": "chat",
        "embedding_model": "vectors",
    }
    model.chat = answering()
    working = doctor("--json", **settings)
    assert working.returncode == 0
    assert statuses(working) >= {
        ("reasoner", "ok"),
        ("remote embedder", "ok"),
        ("worker", "warning"),
    }
    model.status = 401
    refused = doctor("--json", **settings)
    assert refused.returncode == 1
    assert statuses(refused) >= {("reasoner", "failed"), ("remote embedder", "failed")}


def test_a_dead_database_fails_the_rest_is_still_checked_and_no_secret_shows():
    address = f"127.0.0.1:{unused_port()}"
    report = doctor(
        postgres_dsn=f"postgres://me:hunter2@{address}/memories",
        openai_api_key="hunter2",
        openai_base_url=f"http://me:hunter2@{address}/v1?key=hunter2",
        resoner_model="chat",
    )
    assert report.returncode == 1
    assert "hunter2" not in report.stdout + report.stderr
    for shown in ("Connection refused", "dbname=memories", "384", "mean STASH_REASONER_MODEL?"):
        assert shown in report.stdout


def test_it_leaves_a_database_unmigrated(blank_database_url):
    assert ("schema", "warning") in statuses(doctor("--json", postgres_dsn=blank_database_url))
    assert execute(blank_database_url, "SELECT to_regnamespace('stash')") == [(None,)]


@pytest.mark.parametrize(
    ("reply", "cause"), [("{}", "not the JSON"), (completion("", "length"), "on thinking")]
)
async def test_a_model_that_cannot_answer_the_workers_prompt_fails(model, reply, cause):
    model.chat = lambda request: reply if request.data["episodes"] else "{}"
    settings = Settings(openai_base_url=model.url, reasoner_model="chat")
    with pytest.raises(StashError, match=cause):
        await models.checks(settings)["reasoner"](settings)


def test_a_judge_that_cannot_be_downloaded_fails(tmp_path, database_url):
    offline = environment_with(postgres_dsn=database_url, cache=tmp_path, local_judge=True)
    offline |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    report = run_cli("doctor", "--json", environment=offline)
    [judge] = [each for each in json.loads(report.stdout)["checks"] if "judge" in each["check"]]
    assert (report.returncode, judge["status"]) == (1, "failed")
    assert "download" in judge["detail"]
