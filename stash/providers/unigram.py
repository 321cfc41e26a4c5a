"""Splits text into the pieces of a SentencePiece unigram vocabulary, as XLM-RoBERTa's is.

The `tokenizers` library needs 300 MB for these 250,000 pieces, and this about 80 MB.
"""

import json
import math
import unicodedata
from array import array
from pathlib import Path
from typing import Any

# What a character that no piece covers costs, beyond the rarest piece.
_UNKNOWN_PENALTY = 10
# SentencePiece reads these invisible marks as spaces.
_INVISIBLE = dict.fromkeys([*range(0x200B, 0x2010), 0xFEFF, 0xFFFD], " ")


class Unigram:
    def __init__(self, model: dict[str, Any]) -> None:
        self._ids = {piece: id_ for id_, (piece, _) in enumerate(model["vocab"])}
        self._scores = array("d", (score for _, score in model["vocab"]))
        self._unknown_id: int = model["unk_id"]
        self._scores[self._unknown_id] = min(self._scores) - _UNKNOWN_PENALTY
        self._longest = max(map(len, self._ids))
        # Taken out, so that no text can spell them.
        self._first, self._last = self._ids.pop("<s>"), self._ids.pop("</s>")

    @classmethod
    def read(cls, file: Path) -> "Unigram | None":
        """From a `tokenizer.json`, or None if that describes another kind of tokenizer."""
        model = json.loads(file.read_bytes())["model"]
        is_ours = model.get("type") == "Unigram" and model["vocab"][0][0] == "<s>"
        return cls(model) if is_ours else None

    def encode(self, text: str, most: int) -> tuple[list[int], list[str]]:
        """At most so many ids, with the marks of start and end, and the pieces between those."""
        text = unicodedata.normalize("NFKC", text[: most * self._longest]).translate(_INVISIBLE)
        pieces = [piece for word in text.split() for piece in self._split(f"▁{word}")][: most - 2]
        ids = [self._ids.get(piece, self._unknown_id) for piece in pieces]
        return [self._first, *ids, self._last], pieces

    def _split(self, word: str) -> list[str]:
        """The likeliest pieces, by Viterbi's algorithm."""
        # For each position, the best score up to it and where its last piece starts.
        best = [(0.0, 0)] + [(-math.inf, 0)] * len(word)
        for start in range(len(word)):
            for end in range(start + 1, min(start + self._longest, len(word)) + 1):
                id_ = self._ids.get(word[start:end], self._unknown_id if end == start + 1 else None)
                if id_ is not None and (score := best[start][0] + self._scores[id_]) > best[end][0]:
                    best[end] = score, start
        pieces, end = [], len(word)
        while end:
            pieces.append(word[best[end][1] : end])
            end = best[end][1]
        return pieces[::-1]
