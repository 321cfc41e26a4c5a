"""What a strong language model's recorded answers make of streams of notes.

    python -m benchmarks.strong_model [--prompts FOLDER]

`answers/` has a reply for each prompt about facts and updates, under the hash of the prompt's data.
A model that saw nothing but the prompt wrote each. A prompt that has none is written to `--prompts`
to be answered, and gets an empty reply meanwhile.
"""

import argparse
import asyncio
import hashlib
import json
from pathlib import Path

from benchmarks import changes
from benchmarks.note_streams import STREAMS, read_streams
from benchmarks.service import running_stash
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_reasoner import answering, task_of

ANSWERS = Path(__file__).parent / "answers"
EMPTY = {"facts": {"facts": [], "verdicts": []}, "updates": {"updates": []}}


def recorded(unanswered):
    def answer(request):
        if (task := task_of(request)) not in EMPTY:
            return answering()(request)
        digest = hashlib.sha256(json.dumps(request.data).encode()).hexdigest()[:12]
        if (path := ANSWERS / f"{task}-{digest}.json").exists():
            return json.loads(path.read_text("utf-8"))
        messages = request.body["messages"]
        unanswered[path.stem] = "\n\n".join(f"[{m['role']}]\n{m['content']}" for m in messages)
        return EMPTY[task]

    return answer


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--prompts", type=Path)
    arguments = parser.parse_args()
    streams, unanswered = read_streams(STREAMS / "messy")[::2], {}
    with ScriptedModel() as model:
        model.chat = recorded(unanswered)
        settings = {"reasoner_model": "recorded", "openai_base_url": model.url}
        with running_stash("--no-worker", **settings) as stash:
            print(asyncio.run(changes.measure(stash, "/strong", streams)))
    notes = sum(len(stream.notes) for stream in streams)
    print(
        f"  {100 * len(model.chats) / notes:.0f} calls per 100 notes, {len(unanswered)} unanswered"
    )
    for name, prompt in unanswered.items() if arguments.prompts else ():
        arguments.prompts.mkdir(parents=True, exist_ok=True)
        (arguments.prompts / f"{name}.txt").write_text(prompt, "utf-8")


if __name__ == "__main__":
    main()
