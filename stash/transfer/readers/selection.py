"""Which files of a folder or an archive are meant to be imported."""

import re
from collections.abc import Iterator, Sequence

from stash.transfer.readers.documents import Document
from stash.transfer.readers.formats import SUFFIXES

# A large export is split into conversations-000.json, conversations-001.json and so on.
_CONVERSATIONS = re.compile(r"(?:^|/)conversations(?:-\d+\.zip/.+|-\d+)?\.json$")
_MEMORIES = re.compile(r"(?:^|/)memories(?:/[^/]+)?\.json$")
# What only ChatGPT or Claude puts beside the conversations: the account, and uploads.
_EXPORTED = re.compile(r"users?\.json|chat\.html|export_manifest\.json|file[-_]\w{16,}.*")


def reasons_to_skip(found: Sequence[Document]) -> Iterator[str | None]:
    """For each file of one source, why it is left out, or None if it is to be read."""
    exports = [document for document in found if _CONVERSATIONS.search(document.name)]
    homes = {export.path.parent: export for export in exports}
    folders = {folder for folder, export in homes.items() if _fills_its_folder(export, found)}
    transcripts = {d.path.with_name(d.path.stem) for d in found if _is_session(d)}
    has_own = any(not document.is_nested and document.suffix in SUFFIXES for document in found)
    for document in found:
        parents = set(document.path.parents)
        if not document.found or _CONVERSATIONS.search(document.name):
            yield None
        elif (exports and document.is_nested) or parents & folders:
            yield None if _MEMORIES.search(document.name) else "other files of the export"
        elif "/tool-results/" in document.identity or (
            parents & transcripts and document.suffix != ".jsonl"
        ):
            # A tool's output may be a recall, and so hold what has since been forgotten.
            yield "working files of Claude Code"
        elif document.is_nested and has_own:
            # Beside a folder's own notes, an archive is most often an old copy of them.
            yield "files in zip archives, which can be imported by their own names"
        else:
            yield None


def _fills_its_folder(export: Document, found: Sequence[Document]) -> bool:
    """Whether the files around it came with it, rather than being someone's notes."""
    folder = export.path.parent
    beside = [document for document in found if document.path.parent == folder]
    if export.depth or any(_EXPORTED.fullmatch(document.path.name) for document in beside):
        return True
    return not any(document.suffix == ".md" for document in beside)


def _is_session(document: Document) -> bool:
    """Claude Code names a transcript, and the folder of its working files, after the session."""
    return bool(re.fullmatch(r"[0-9a-f-]{36}\.jsonl", document.path.name))
