"""Conversations with questions, read from their publishers' files, and how recall is scored.

LoCoMo: Maharana et al., "Evaluating Very Long-Term Conversational Memory of LLM Agents", ACL 2024.
BEAM: Tavakoli et al., "Beyond a Million Tokens", arXiv 2510.27246.
XQuAD: Artetxe et al., google-deepmind/xquad.
"""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
BEAM_CATEGORIES = (
    "information_extraction",
    "knowledge_update",
    "contradiction_resolution",
    "multi_session_reasoning",
    "temporal_reasoning",
)
# A full stop after a digit or an initial ends no sentence.
_SENTENCE = re.compile(r"\S.*?(?:(?<=\w\w[^\d])[.!?]\s|[)»“”\"][.!?]\s|[。！？।؟]|$)", re.DOTALL)
# The arguments of `recall` under which evidence is scored.
RECALL_ARGUMENTS = {"limit": 10, "max_tokens": 20_000}


@dataclass(frozen=True)
class Turn:
    ref: str
    content: str
    occurred_at: datetime
    speaker: str | None
    session: str | None

    def item(self) -> dict[str, str]:
        """The arguments of `remember`."""
        fields = vars(self) | {"occurred_at": self.occurred_at.isoformat()}
        return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str
    answer: str = ""


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]

    def batches(self, size: int = 200_000) -> Iterator[list[dict[str, str]]]:
        """Items for `remember_many`, in batches whose text is all embedded before the reply."""
        items: list[dict[str, str]] = []
        room = size
        for turn in self.turns:
            if items and (len(turn.content.encode()) > room or len(items) == 1000):
                yield items
                items, room = [], size
            items.append(turn.item())
            room -= len(turn.content.encode())
        yield items

    def anonymous(self) -> "Conversation":
        """With `speaker` and `session` withheld."""
        turns = [replace(turn, speaker=None, session=None) for turn in self.turns]
        return replace(self, name=f"{self.name}-anonymous", turns=turns)


def evidence_recall(
    evidence: frozenset[Hashable], cited: Iterable[Hashable], depth: int = 10
) -> float:
    """The share of the evidence among the first `depth` distinct episodes that hits cite."""
    return len(evidence.intersection(list(dict.fromkeys(cited))[:depth])) / len(evidence)


def locomo(file: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads(file.read_bytes()):
        turns = list(_locomo_turns(sample["conversation"]))
        refs = {turn.ref for turn in turns}
        questions = [
            Question(qa["question"], evidence, LOCOMO_CATEGORIES[qa["category"]], str(qa["answer"]))
            for qa in sample["qa"]
            if qa["category"] in LOCOMO_CATEGORIES
            and (evidence := frozenset(re.findall(r"D\d+:\d+", str(qa["evidence"]))) & refs)
        ]
        conversations.append(Conversation(sample["sample_id"], turns, questions))
    return conversations


def _locomo_turns(conversation: dict[str, Any]) -> Iterator[Turn]:
    for session, messages in conversation.items():
        if not re.fullmatch(r"session_\d+", session):
            continue
        began = _utc(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for index, message in enumerate(messages):
            content = f"{message['speaker']}: {message['text']}"
            if caption := message.get("blip_caption"):
                content += f" [photo: {caption}]"
            at = began + timedelta(seconds=index)
            yield Turn(message["dia_id"], content, at, message["speaker"], session)


def beam(folder: Path) -> list[Conversation]:
    """`folder` holds one folder for each chat."""
    conversations = []
    for chat in sorted(folder.glob("*/chat.json")):
        turns = list(_beam_turns(json.loads(chat.read_bytes())))
        refs = {turn.ref for turn in turns}
        probes = json.loads((chat.parent / "probing_questions/probing_questions.json").read_bytes())
        questions = [
            Question(probe["question"], evidence, category)
            for category in BEAM_CATEGORIES
            for probe in probes.get(category, [])
            if (evidence := frozenset(_flattened(probe.get("source_chat_ids"))) & refs)
        ]
        conversations.append(Conversation(f"beam-{chat.parent.name}", turns, questions))
    return conversations


def _beam_turns(batches: list[dict[str, Any]]) -> Iterator[Turn]:
    at = datetime.fromtimestamp(0, UTC)
    for batch in batches:
        for message in (message for exchange in batch["turns"] for message in exchange):
            if anchor := message.get("time_anchor"):
                at = _utc(anchor, "%B-%d-%Y")
            role, text = message["role"], re.sub(r"->->.*", "", message["content"]).strip()
            yield Turn(str(message["id"]), f"{role}: {text}", at, role, str(batch["batch_number"]))


def xquad(folder: Path) -> list[Conversation]:
    """Each sentence is a note, asked for in its own language and in English."""
    files = {
        file.suffixes[0][1:]: _xquad_paragraphs(file)
        for file in sorted(folder.glob("xquad.*.json"))
    }
    english = {qa["id"]: qa["question"] for paragraph in files.pop("en") for qa in paragraph["qas"]}
    at = datetime(2024, 1, 1, tzinfo=UTC)
    conversations = []
    for language, paragraphs in files.items():
        turns, questions = [], []
        for paragraph in paragraphs:
            ends = {}
            for sentence in _SENTENCE.finditer(paragraph["context"]):
                ends[ref := str(len(turns))] = sentence.end()
                turns.append(Turn(ref, sentence[0].strip(), at, None, None))
            for qa in paragraph["qas"]:
                start = qa["answers"][0]["answer_start"]
                evidence = frozenset([next(ref for ref, end in ends.items() if start < end)])
                questions.append(Question(qa["question"], evidence, f"own language: {language}"))
                questions.append(Question(english[qa["id"]], evidence, f"English: {language}"))
        conversations.append(Conversation(f"xquad-{language}", turns, questions))
    return conversations


def _xquad_paragraphs(file: Path) -> list[dict[str, Any]]:
    articles = json.loads(file.read_bytes())["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


def _flattened(ids: object) -> Iterator[str]:
    if isinstance(ids, dict | list):
        for inner in ids.values() if isinstance(ids, dict) else ids:
            yield from _flattened(inner)
    elif ids is not None:
        yield str(ids)


def _utc(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)
