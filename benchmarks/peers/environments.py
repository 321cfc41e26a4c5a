"""A virtual environment for each peer, outside the project's."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler

# Installed first, so that sentence-transformers does not choose a build. pip's own configuration
# decides where it comes from; point that at a CPU build to save several gigabytes.
TORCH = "torch==2.13.0"
REQUIREMENTS = {
    "mem0": ["mem0ai[nlp]==2.2.1", "sentence-transformers", "psycopg[binary,pool]"],
    # dateparser 1.5 breaks Hindsight's search by date.
    "hindsight": [
        "hindsight-api-slim==1.2.0",
        "sentence-transformers",
        "onnx",
        "onnxruntime",
        "dateparser==1.4.2",
    ],
}


def environment(peer: str, folder: Path) -> Path:
    """The peer's `bin` folder, installed if need be."""
    root = folder / peer
    finished = root / "installed.txt"
    wanted = "\n".join([TORCH, *REQUIREMENTS[peer]])
    if not finished.exists() or finished.read_text() != wanted:
        print(f"Installing {peer} into {root}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", root], check=True)
        for requirements in ([TORCH], REQUIREMENTS[peer]):
            subprocess.run([root / "bin/pip", "install", "--quiet", *requirements], check=True)
        if peer == "mem0":
            _add_spacy_model(next(root.glob("lib/python*/site-packages")))
        else:
            export = Path(__file__).with_name("export_reranker.py")
            subprocess.run([root / "bin/python", export, root / "reranker.onnx"], check=True)
        finished.write_text(wanted)
    return root / "bin"


def _add_spacy_model(site_packages: Path) -> None:
    async def fetch(prefix: str) -> None:
        records = await rattler.solve(
            ["conda-forge"], ["spacy-model-en_core_web_sm", "python 3.11.*"]
        )
        wanted = ("spacy-model-en_core_web_sm", "python")
        chosen = [record for record in records if record.name.normalized in wanted]
        await rattler.install(chosen, prefix, show_progress=False)

    with tempfile.TemporaryDirectory() as prefix:
        asyncio.run(fetch(prefix))
        for folder in Path(prefix).glob("lib/python3.11/site-packages/en_core_web_sm*"):
            shutil.copytree(folder, site_packages / folder.name, dirs_exist_ok=True)
