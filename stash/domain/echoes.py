"""Text that Stash itself returned. Stored again, it is no evidence for anything."""

import re

from stash.domain.memory_block import PREAMBLE, strip_blocks

# Keys of Stash's own results, as JSON, as JSON inside a string, or as Python prints them.
_RESULT_KEY = re.compile(r"""["'](?:episode_ids|old_fact_id|source_fact_id)\\*["']\s*:""")
_GAP = "\n\n"


def own_words(text: str) -> str:
    """The text without the briefings and results that were pasted into it."""
    # A block that was cut short has no closing tag, but still has its preamble.
    text = strip_blocks(text).partition(PREAMBLE)[0]
    keys = list(_RESULT_KEY.finditer(text))
    if not keys:
        return text
    # Results may be cut short or hold braces in their text, so the widest reading is the safe one.
    start = max(text.find("{", 0, keys[0].start()), 0)
    end = text.rfind("}", keys[-1].end()) + 1 or len(text)
    return text[:start] + _GAP + text[end:]
