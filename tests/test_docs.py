"""The docs' examples run, their links lead somewhere, and generated files are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.generate import ROOT, generated_files

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, serve, tmp_path):
    server = serve()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = server.environment | {"STASH_URL": server.url, "PATH": path}
    for language, code in examples(page):
        command = [*RUNNERS[language], code]
        ran = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, f"{code}\n{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert stale == [], "Run `python -m scripts.generate`."
