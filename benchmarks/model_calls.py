"""Chat calls and tokens for 100 short episodes, over all stages, against a scripted model.

python -m benchmarks.model_calls
"""

from collections import Counter

from benchmarks.service import running_stash
from stash.domain.text import count_tokens
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_reasoner import answering, task_of

EPISODES = 100
TASKS = ("facts", "review", "connections", "summaries", "updates", "standing")
INTENTIONS = {
    "create_goal": {"content": "Move every service to its own cache"},
    "create_failure": {
        "content": "Restarted a service during the day",
        "reason": "Its cache was cold",
        "lesson": "Restart at night",
    },
    "create_hypothesis": {
        "content": "Every service uses a cache",
        "verification_plan": "Read each service's settings",
    },
}


def episodes(session_length=None):
    """The scripted model finds a fact in each."""
    return [
        {"content": f"The Larkspur-{n} reporting service uses the regional cache shard-{n}."}
        | ({"session": f"s{n // session_length}"} if session_length else {})
        for n in range(EPISODES)
    ]


def main():
    columns = ("", *TASKS, "all", "facts made", "largest prompt, tokens")
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    with ScriptedModel() as model:
        model.chat = answering()
        with running_stash(
            "--no-worker", reasoner_model="scripted", openai_base_url=model.url
        ) as stash:

            def report(title, namespace):
                model.requests.clear()
                [summary] = stash.call("consolidate", namespaces=namespace)
                calls = Counter(map(task_of, model.chats))
                sizes = [
                    sum(count_tokens(message["content"]) for message in request.body["messages"])
                    for request in model.chats
                ]
                figures = [*(calls[task] for task in TASKS), summary["llm_calls"]]
                row = [title, *figures, summary["facts_created"], max(sizes, default=0)]
                print("| " + " | ".join(map(str, row)) + " |")

            for length in (None, 20, 2):
                namespace = f"/sessions-of-{length or 0}"
                for operation, arguments in INTENTIONS.items():
                    stash.call(operation, **arguments, namespace=namespace)
                stash.call("remember_many", items=episodes(length), namespace=namespace)
                report(f"Sessions of {length}" if length else "No sessions", namespace)
            report("Idle", namespace)


if __name__ == "__main__":
    main()
