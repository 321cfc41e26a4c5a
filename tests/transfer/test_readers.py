import csv
import io
import json
import os
import tracemalloc
import zipfile
from datetime import UTC, datetime
from tempfile import TemporaryFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain.errors import InvalidInputError, StashError, TooLargeError
from stash.domain.limits import MB
from stash.transfer.progress import silent
from stash.transfer.readers.documents import Upload, documents
from stash.transfer.readers.intake import Intake, ReadOptions
from stash.transfer.readers.rows import tidy
from tests.transfer import samples
from tests.transfer.samples import json_lines

TABLE = (
    "date,speaker,content,tags\n"
    '2024-03-01,Odalys,"Larkspur deploys from harbor, daily",ops\n'
    '2024-11-23,Brannoch,"The café quota\nis 40 GB",\n'
)
MESSAGES = [
    {"role": "user", "content": "I live in Ashby.", "timestamp": "2021-05-04T10:00:00Z"},
    {"role": "assistant", "content": "Noted.", "timestamp": "2021-05-04T10:00:05Z"},
]


def staged_from(source, **options):
    with documents([source]) as listed:
        intake = Intake(listed, ReadOptions(**options))
        return list(intake.items(silent)), intake.tally.notices


def read(name, content, **options):
    with TemporaryFile() as file:
        file.write(content if isinstance(content, bytes) else content.encode())
        return [item.episode for item in staged_from(Upload(name, file), **options)[0]]


def said(episodes):
    return [(episode.role, episode.content) for episode in episodes]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, value in files.items():
            writer.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return archive.getvalue()


def test_a_table_gives_its_fields():
    first, second = read("a.csv", TABLE)
    assert (first.content, first.speaker) == ("Larkspur deploys from harbor, daily", "Odalys")
    assert (first.occurred_at, first.tags) == (utc(2024, 3, 1), ["ops"])
    assert second.content == "The café quota\nis 40 GB"


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "\ufeff" + TABLE,
        TABLE.replace(",", ";").replace("harbor;", "harbor,"),
        "sep=\t\n" + TABLE.replace(",", "\t").replace("harbor\t", "harbor,"),
        "Notes\nExported,today\n\n" + TABLE + ",,,\n  \n",
        TABLE.replace("date,speaker,content,tags", "Created At , Author,TEXT,Tags,"),
        TABLE.replace("2024-03-01", "01/03/2024").replace("2024-11-23", "23/11/2024"),
        TABLE.replace("2024-03-01", "3/1/2024").replace("2024-11-23", "11/23/2024"),
        TABLE.replace("2024-03-01", "1 Mar 2024").replace("é", "e\u0301"),
        TABLE.replace(" ", "\u00a0"),
        "Notes,,,\n" + TABLE,
        TABLE + "2024-01-01,Odalys,,\n",
        TABLE.encode("utf-16"),
        ("\ufeff" + TABLE).encode("utf-16-be"),
        f"```csv\n{TABLE}```\n",
    ],
)
def test_a_table_as_people_save_it_reads_the_same(saved):
    assert read("A.CSV", saved) == read("a.csv", TABLE)


def test_ambiguous_dates_are_refused_until_the_order_is_given():
    table = "text,date\nfirst,05/05/2024\nsecond,01/02/2024\n"
    with pytest.raises(InvalidInputError, match=r"line 3: the date 01/02/2024 is ambig.*--dates"):
        read("a.csv", table)
    assert read("a.csv", table, dates="dmy")[1].occurred_at == utc(2024, 2, 1)
    assert read("a.csv", table, dates="mdy")[1].occurred_at == utc(2024, 1, 2)


def test_a_date_column_and_a_time_column_are_one_moment():
    [episode] = read("a.csv", "Date,Time,Note\n2024-03-01,4:05 PM,Tea\n")
    assert episode.occurred_at == utc(2024, 3, 1, 16, 5)


def test_commas_in_a_single_column_are_text():
    assert read("a.csv", "note\nsalt, pepper; oil\n")[0].content == "salt, pepper; oil"


def test_another_encoding_is_named_and_can_be_given():
    with pytest.raises(InvalidInputError, match=r"line 3: this is not UTF-8.*--encoding"):
        read("a.csv", TABLE.encode("cp1252"))
    for encoding in ("cp1252", "utf-16"):
        assert read("a.csv", TABLE.encode(encoding), encoding=encoding) == read("a.csv", TABLE)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", TABLE + "soon,Odalys,Later,\n", "a.csv, line 5: 'soon' is not a full date"),
        ("a.csv", TABLE + "2024-01-01,Odalys,one, two,ops\n", "line 5: this row has 5 cells"),
        ("a.csv", TABLE + '2024-01-01,Odalys,"open\nand on\n', "line 5: this row is not valid CSV"),
        ("a.csv", "when,who\n2024-01-01,Odalys\n", "no header names the column with the text"),
        ("a.csv", "Actor,Type,Said\nuser,message,I keep bees\n", "no header names"),
        ("a.csv", "content\n", "nothing to import"),
        ("a.jsonl", json_lines(*MESSAGES) + '{"content": "cut\n{}\n', "line 3: this is not valid"),
        ("a.jsonl", json_lines(*MESSAGES, {"role": "user"}), "line 3: there is no text"),
        ("a.jsonl", json_lines(*MESSAGES, 7), "line 3: a message must be an object"),
        (
            "a.jsonl",
            json_lines({"messages": [*MESSAGES, {}]}, {}),
            "line 1, message 3: there is no",
        ),
        ("a.json", json.dumps([*MESSAGES, {"role": "user"}], indent=1), "line 12: there is no"),
        ("a.json", json.dumps(MESSAGES, indent=1)[:-2] + ",\n]", "line 12: this is not valid JSON"),
        ("a.json", json.dumps(MESSAGES, indent=1)[:-9], "line 10: this is not valid JSON"),
        ("a.json", json.dumps(MESSAGES) + "\nmore", "line 2: this is not valid JSON"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.json", '[{"mapping": {"a": {"message": 3}}}]', r"line 1: mapping\.a\.message"),
        ("a.md", "---\ntitle: A\ndate: soon\n---\nText", "line 3: 'soon' is not a full date"),
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "Save a spreadsheet as CSV"),
        ("a.pdf", "%PDF-1.4", "not a kind of file that Stash reads"),
        ("a.zip", zipped({"conversations.json": []})[:-9], "cannot be read as a zip archive"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "bytes",
)
def test_a_bad_row_is_named(name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(name, content)


@pytest.mark.parametrize("name", ["a.jsonl", "a.md"])
def test_a_text_past_the_limit_is_refused(name):
    with pytest.raises(TooLargeError, match="limit of 1 MB"):
        read(name, json_lines({"content": "x" * (MB + 1)}))


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(MESSAGES),
        json.dumps({"model": "any", "messages": MESSAGES}, indent=2),
        json.dumps([{"messages": MESSAGES}], indent=2),
        json_lines({"messages": [{"role": "system", "content": "Be brief."}, *MESSAGES]}),
        "\ufeff" + json_lines(*MESSAGES).replace("\n", "\r\n\r\n"),
        json_lines(
            {"Role": "Human", "text": "I live in Ashby. ", "created_at": 1620122400},
            {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
            {**MESSAGES[1], "content": [{"type": "text", "text": "Noted."}, {"type": "image"}]},
        ),
    ],
)
def test_messages_in_any_wrapping_read_the_same(saved):
    plain = read("chat.jsonl", json_lines(*MESSAGES))
    assert said(plain) == [("user", "I live in Ashby."), ("assistant", "Noted.")]
    assert plain[0].occurred_at == utc(2021, 5, 4, 10)
    assert read("other.json", saved) == plain


def test_a_conversations_fields_reach_its_messages_wherever_they_stand():
    chat = {"messages": [{"role": "user", "content": "Hi"}], "id": 7, "date": "2020-01-02"}
    [episode] = read("a.json", json.dumps(chat, indent=1))
    assert (episode.session, episode.occurred_at) == ("7", utc(2020, 1, 2))


def test_a_repeated_message_is_kept_each_time():
    assert len({e.ref for e in read("a.jsonl", json_lines(*[{"content": "ok"}] * 3))}) == 3


@pytest.mark.parametrize("indent", [None, 1])
def test_text_is_cleaned_and_masked(indent):
    text = "use postgres://svc:FAKEpass123@db.example/app\0 \ud83d and \udc00 😀"
    [episode] = read("a.json", json.dumps({"content": text}, indent=indent))
    assert "FAKEpass123" not in episode.content
    assert "\0" not in episode.content
    assert episode.content.endswith("😀")


def test_a_chatgpt_export_gives_the_branch_last_seen():
    question, answer = read("conversations.json", json.dumps([samples.chatgpt_conversation()]))
    assert said([question, answer]) == [("user", "I keep bees in Ashby."), ("assistant", "Lovely.")]
    assert question.occurred_at == utc(2023, 5, 3, 8, 0, 0, 500_000)
    assert (answer.session, answer.source, answer.tags) == ("c1", "chatgpt", ["Bees mostly"])


def test_of_a_zipped_export_only_the_conversations_are_read():
    archive = zipped(
        {
            "conversations-000.json": [samples.chatgpt_conversation("c1")],
            "conversations-001.json": [samples.chatgpt_conversation("c2")],
            "message_feedback.json": [{"content": "thumbs up"}],
        }
    )
    assert [episode.session for episode in read("export.zip", archive)] == ["c1", "c1", "c2", "c2"]


def test_a_claude_export_keeps_attachments_and_drops_thinking():
    episodes = read("export.zip", zipped({"conversations.json": [samples.claude_conversation()]}))
    assert said(episodes) == [
        ("user", "My kiln fires at 1200 C."),
        ("tool", "log.txt\n\nCone 6, slow."),
        ("assistant", "That is hot."),
    ]
    assert episodes[0].occurred_at == utc(2024, 6, 1, 8, 0, 5)


def test_a_message_past_the_limit_inside_an_export_is_split():
    conversation = samples.claude_conversation()
    conversation["chat_messages"] = [{"sender": "human", "text": "é" * MB}]
    parts = read("conversations.json", json.dumps([conversation]))
    assert "".join(part.content for part in parts) == "é" * MB
    assert len({part.ref for part in parts}) == len(parts) > 1


@pytest.mark.parametrize("indent", [None, 2])
def test_a_mem0_dump_keeps_whose_memory_it_is(indent):
    [memory] = read("dump.json", json.dumps(samples.mem0_dump(), indent=indent))
    assert (memory.content, memory.speaker) == ("Is allergic to latex", "ilvane")
    assert memory.occurred_at == utc(2024, 7, 20, 8, 30, 36, 275141)
    assert memory.tags == ["user_id:ilvane", "topic:health"]


def test_a_transcript_goes_to_its_project(tmp_path):
    (tmp_path / "s1.jsonl").write_text(samples.transcript())
    items, _ = staged_from(tmp_path, project_of=lambda folder: "/projects" + folder)
    turns = [item.episode for item in items]
    assert said(turns) == [("user", "Deploy from harbor."), ("assistant", "Switched to harbor.")]
    assert {item.namespace for item in items} == {"/projects/work/larkspur"}


def test_a_note_is_dated_by_its_front_matter_its_name_or_its_file(tmp_path):
    (tmp_path / "a.md").write_text("---\ndate: 3 May 2019\ntags: [bees]\ntitle: Hive\n---\nSwarm.")
    (tmp_path / "b 2020-06-07.md").write_text("---\nA rule, then text.\n---\nMore.")
    (tmp_path / "c.txt").write_text("Undated.")
    os.utime(tmp_path / "c.txt", (0, utc(2021, 1, 1).timestamp()))
    notes = [item.episode for item in staged_from(tmp_path)[0]]
    assert [note.occurred_at for note in notes] == [
        utc(2019, 5, 3),
        utc(2020, 6, 7),
        utc(2021, 1, 1),
    ]
    assert (notes[0].content, notes[0].tags) == ("title: Hive\n\nSwarm.", ["bees"])
    assert notes[1].content.startswith("---\nA rule")


def test_a_folder_says_what_it_left_out(tmp_path):
    (tmp_path / ".obsidian").mkdir()
    (tmp_path / ".obsidian" / "help.md").write_text("Hidden.")
    (tmp_path / "package.json").write_text('{"name": "x", "description": "A package"}')
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    (tmp_path / "note.md").write_text("Kept.")
    items, notices = staged_from(tmp_path)
    assert [item.episode.content for item in items] == ["Kept."]
    assert notices == ["Left out: .json files (1), .png files (1)."]


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "big.json"
    path.write_text(json.dumps({"messages": [{"content": f"{n} " * 9000} for n in range(300)]}))
    tracemalloc.start()
    with documents([path]) as listed:
        count = sum(1 for _ in Intake(listed, ReadOptions()).items(silent))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 300
    assert peak < path.stat().st_size / 2


@given(
    st.lists(st.text("ab ,;\t\"'\né|").filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_spreadsheet(texts, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("who", "text"), *(("A", t) for t in texts)])
    assert [e.content for e in read("a.csv", table.getvalue())] == list(map(tidy, texts))


NAMES = """content role date tags facts id memory messages mapping chat_messages sender message type
sessionId author parts results"""
KEYS = st.sampled_from(NAMES.split())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON, st.sampled_from([None, 1]))
def test_any_json_gives_episodes_or_a_clear_refusal(value, indent):
    try:
        episodes = read("a.json", json.dumps(value, indent=indent))
    except StashError:
        return
    assert all(episode.content.strip() and episode.ref for episode in episodes)
