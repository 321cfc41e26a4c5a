"""One-off jobs whose libraries should not stay in a server's memory."""

import json
import subprocess
import sys
from collections.abc import Callable

from stash.domain.errors import SetupError


def run_in_child(module: str, **arguments: str) -> None:
    """Run a module that ends in `serve_parent`. Arguments travel by pipe: a DSN is a secret."""
    # -P keeps the current folder, which may be a stranger's repository, off the import path.
    child = subprocess.run(
        [sys.executable, "-P", "-m", module],
        input=json.dumps(arguments),
        stdout=subprocess.PIPE,
        text=True,
    )
    if child.returncode:
        raise SetupError(child.stdout.strip() or f"{module} ended with status {child.returncode}.")


def serve_parent(job: Callable[..., None]) -> None:
    try:
        job(**json.load(sys.stdin))
    except SetupError as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
