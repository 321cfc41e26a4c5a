"""The real Claude Code and Codex, in a home of their own, with a scripted model on loopback."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CODEX_SETTINGS = """# The test's own settings.
model = "scripted"
model_provider = "scripted"
chatgpt_base_url = "{url}"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


class Agents:
    """Set AGENTS_BIN to the `node_modules/.bin` of an npm install of both programs."""

    def __init__(self, folder, model):
        if not os.environ.get("AGENTS_BIN"):
            pytest.skip("AGENTS_BIN is not set")
        self.programs = Path(os.environ["AGENTS_BIN"])
        self.home, self.repository = folder / "user", folder / "larkspur"
        (self.home / ".codex").mkdir(parents=True)
        (self.home / ".codex" / "config.toml").write_text(CODEX_SETTINGS.format(url=model.url))
        subprocess.run(["git", "init", "-q", self.repository], check=True)
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath]),
            "SCRIPTED_KEY": "made-up",
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": model.url.removesuffix("/v1"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def run(self, program, *arguments):
        ran = subprocess.run(
            [self.programs / program, *arguments],
            cwd=self.repository,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout
