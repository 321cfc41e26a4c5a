"""Installs PostgreSQL and pgvector from conda-forge. Runs as a child process."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler

from stash.database.child import serve_parent
from stash.domain.errors import SetupError

# Needed only to compile or read about the packages.
_UNUSED = ("include", "man", "sbin", "share/doc", "share/gtk-doc", "share/man", "share/terminfo")


def download(prefix: str, major: str) -> None:
    print(f"Installing PostgreSQL {major} and pgvector in {prefix} (once) ...", file=sys.stderr)
    # Under root the server runs as another user, who must be able to read its programs.
    os.umask(0o022)
    target = Path(prefix)
    downloads = target.with_name(f"{target.name}.downloads")
    try:
        asyncio.run(_install(target, major, downloads))
    except Exception as error:  # rattler's errors share no base class
        raise SetupError(
            f"Could not install PostgreSQL from conda-forge ({' '.join(str(error).split())}). "
            f"Check the network, HTTPS_PROXY and the free space in {target.parent}, and start "
            "again; or set STASH_POSTGRES_DSN to a PostgreSQL server that has pgvector."
        ) from None
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    for folder in _UNUSED:
        shutil.rmtree(target / folder, ignore_errors=True)
    for archive in target.glob("lib/*.a"):
        archive.unlink()


async def _install(target: Path, major: str, downloads: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*", "pgvector >=0.8"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(package.size or 0 for package in packages) / 1e6
    print(f"Downloading {len(packages)} packages, {megabytes:.0f} MB ...", file=sys.stderr)
    await rattler.install(
        packages, target, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )


if __name__ == "__main__":
    serve_parent(download)
