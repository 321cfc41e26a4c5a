"""Measures how many secrets are masked, and how many innocent lines are changed.

    python -m benchmarks.masking [FILE.jsonl ...]

Each line of a file is {"text": ..., "secrets": [...]}, with no secrets for an innocent line. A
secret counts as masked only if it is gone whole: no six characters of it in a row are left.
"""

import argparse
import json
from pathlib import Path

from stash.domain.credentials import mask_text

LINES = Path(__file__).parent / "masking_lines"
PIECE = 6


def is_masked(secret, text, masked):
    pieces = {secret[start : start + PIECE] for start in range(max(len(secret) - PIECE, 0) + 1)}
    around = text.replace(secret, " ")
    return all(masked.count(piece) <= around.count(piece) for piece in pieces)


def measure(path, mask=mask_text):
    """Return the number of secrets and of innocent lines, and the failures among each."""
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    secrets = [(secret, row["text"]) for row in rows for secret in row["secrets"]]
    innocent = [row["text"] for row in rows if not row["secrets"]]
    missed = [text for secret, text in secrets if not is_masked(secret, text, mask(text))]
    changed = [text for text in innocent if mask(text) != text]
    return len(secrets), missed, len(innocent), changed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(LINES.glob("*.jsonl")))
    for path in parser.parse_args().files:
        secrets, missed, innocent, changed = measure(path)
        print(f"{path.name}: {secrets - len(missed)} of {secrets} secrets masked, ", end="")
        print(f"{len(changed)} of {innocent} innocent lines changed")
        for verdict, texts in (("missed", missed), ("changed", changed)):
            for text in texts:
                print(f"  {verdict}: {mask_text(text)!r}")


if __name__ == "__main__":
    main()
