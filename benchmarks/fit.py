"""Fit the ranking's weights, and show what each signal adds.

    python -m benchmarks.fit --locomo FILE --beam FOLDER

Candidates and signals come from the product's own code. The weights maximise the likelihood of the
evidence under a softmax over each question's candidates, on all the sets at once.
"""

import argparse
import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.accuracy import add_data_arguments, read_sets
from stash.dispatch.invoke import invoke
from stash.domain.access import OWNER
from stash.recall.query import read_keywords
from stash.recall.ranking import WEIGHTS, measure
from stash.recall.search import Options, gather
from stash.runtime import open_runtime
from stash.settings import Settings
from stash.store import namespaces

# BEAM has few questions, and the anonymous set repeats LoCoMo's.
SHARES = {"LoCoMo": 1.0, "anonymous": 0.0, "untidy": 1.0, "BEAM": 0.4}
RIDGE = 1e-4


@dataclass
class Example:
    dataset: str
    conversation: int
    signals: np.ndarray
    # Each candidate's share of the question's evidence.
    evidence: np.ndarray


async def store(runtime, conversation):
    """The conversation's namespace, and each episode's ref. A kept database is loaded once."""
    path = f"/{conversation.name}"
    async with runtime.database.connect() as connection:
        known = await namespaces.find(connection, path)
        namespace_id = known or await namespaces.ensure(connection, path)
    if not known:
        for items in conversation.batches():
            await invoke(runtime, OWNER, "remember_many", {"items": items, "namespace": path})
        while await runtime.index.catch_up(namespace_id):
            pass
    async with runtime.database.connect() as connection:
        rows = await connection.raw.fetch(
            "SELECT id, ref FROM stash.episodes WHERE namespace_id = $1", namespace_id
        )
    return namespace_id, dict(map(tuple, rows))


async def candidates(index, namespace_id, text):
    async with index.database.connect() as connection:
        keywords = await read_keywords(connection, [namespace_id], text, Options(), index.local)
    return await gather(index, [namespace_id], keywords, Options(), [])


async def collect(sets, home):
    examples = []
    async with open_runtime(Settings(home=home)) as runtime:
        for dataset, conversations in sets.items():
            for number, conversation in enumerate(conversations):
                namespace_id, refs = await store(runtime, conversation)
                for question in conversation.questions:
                    measured = measure(
                        *await candidates(runtime.index, namespace_id, question.text)
                    )
                    is_evidence = [
                        refs.get(p.record_id) in question.evidence for p in measured.passages
                    ]
                    evidence = np.array(is_evidence) / len(question.evidence)
                    examples.append(Example(dataset, number, measured.signals, evidence))
    return examples


def fit(examples, used):
    """Newton's method. Signals that are not `used` get no weight."""
    sizes = {name: sum(e.dataset == name for e in examples) for name in SHARES}
    examples = [e for e in examples if SHARES[e.dataset]]
    signals = np.concatenate([e.signals for e in examples]).astype(float) * used
    lengths = [len(e.evidence) for e in examples]
    starts = np.cumsum([0, *lengths[:-1]])
    wanted = np.concatenate([e.evidence * SHARES[e.dataset] / sizes[e.dataset] for e in examples])
    mass = np.add.reduceat(wanted, starts)
    weights = np.zeros(len(used))
    for _ in range(12):
        odds = np.exp(signals @ weights)
        chance = odds / np.repeat(np.add.reduceat(odds, starts), lengths)
        expected = chance * np.repeat(mass, lengths)
        means = np.add.reduceat(signals * chance[:, None], starts)
        gradient = signals.T @ (expected - wanted) + RIDGE * weights
        hessian = (signals.T * expected) @ signals - (means.T * mass) @ means
        step = np.linalg.solve(hessian + RIDGE * np.eye(len(used)), gradient)
        weights -= step / (1 + np.sqrt(abs(gradient @ step)))
    return weights


def recalled(example, weights):
    return example.evidence[np.argsort(-example.signals @ weights)[:10]].sum()


def left_out(examples, used):
    """Each conversation, in all its variants, is scored with weights fitted on the others."""
    weights = {
        number: fit([e for e in examples if e.conversation != number], used)
        for number in {e.conversation for e in examples}
    }
    return lambda example: recalled(example, weights[example.conversation])


def report(examples):
    names = list(dict.fromkeys(e.dataset for e in examples))

    def row(label, weight, score):
        means = (np.mean([score(e) for e in examples if e.dataset == name]) for name in names)
        print(f"| {label} | {weight} |", " | ".join(f"{mean:.3f}" for mean in means), "|")

    print("| Recall@10 | Fitted weight |", " | ".join(names), "|")
    print("|---" * (len(names) + 2) + "|")
    everything = np.ones(len(WEIGHTS))
    row("Evidence among the candidates", "", lambda e: e.evidence.sum())
    row("The weights in use", "", lambda e: recalled(e, np.array(list(WEIGHTS.values()))))
    row("Leaving one conversation out", "", left_out(examples, everything))
    weights = fit(examples, everything)
    for name, weight, alone in zip(WEIGHTS, weights, np.eye(len(WEIGHTS)), strict=True):
        row(f"The same without `{name}`", f"{weight:.1f}", left_out(examples, everything - alone))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--home", type=Path, help="keep the database here, to reuse its vectors")
    arguments = parser.parse_args()
    sets = read_sets(arguments) or parser.error("give --locomo, --beam or both")
    with tempfile.TemporaryDirectory() as folder:
        home = arguments.home or Path(folder, "home")
        report(asyncio.run(collect(sets, home)))


if __name__ == "__main__":
    main()
