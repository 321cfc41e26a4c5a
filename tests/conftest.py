import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.postgres",
    "tests.support.scripted_model",
    "tests.support.in_process",
    "tests.support.processes",
    "tests.support.consolidation",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A developer's own settings must never point a test at their memories.
for name in [name for name in os.environ if name.startswith("STASH_") and name != "STASH_CACHE"]:
    del os.environ[name]
os.environ["STASH_AUTOSTART"] = "off"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("STASH_HOME", str(tmp_path / "home"))
