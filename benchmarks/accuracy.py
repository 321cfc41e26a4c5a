"""Evidence Recall@10 through a real server, before and after consolidation.

python -m benchmarks.accuracy --locomo FILE --beam FOLDER --xquad FOLDER [--rerank]

XQuAD is scored by whether the right sentence is among the first three.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks import datasets
from benchmarks.service import running_stash
from benchmarks.untidy import untidy


def add_data_arguments(parser):
    parser.add_argument("--locomo", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("--beam", type=Path, help="a folder of BEAM chats")


def read_sets(arguments):
    sets = {}
    if arguments.locomo:
        sets["LoCoMo"] = locomo = datasets.locomo(arguments.locomo)
        sets["anonymous"] = [conversation.anonymous() for conversation in locomo]
        sets["untidy"] = [untidy(conversation) for conversation in locomo]
    if arguments.beam:
        sets["BEAM"] = datasets.beam(arguments.beam)
    return sets


def store(service, conversation):
    """Each episode's ref, by id."""
    ids = []
    for items in conversation.batches():
        ids += service.call("remember_many", items=items, namespace=conversation.name)["ids"]
    return dict(zip(ids, (turn.ref for turn in conversation.turns), strict=True))


def score(service, conversations, refs, rerank, depth):
    """Recall@10 over all questions, then for each category."""
    scores = defaultdict(list)
    for conversation in conversations:
        for question in conversation.questions:
            arguments = {"query": question.text, "namespaces": conversation.name, "rerank": rerank}
            hits = service.call("recall", **arguments, **datasets.RECALL_ARGUMENTS)
            cited = [refs.get(id_, id_) for hit in hits for id_ in hit["episode_ids"]]
            found = datasets.evidence_recall(question.evidence, cited, depth)
            for category in dict.fromkeys(
                ["all", question.category.split(":")[0], question.category]
            ):
                scores[category].append(found)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--xquad", type=Path, help="a folder of XQuAD's files, English among them")
    parser.add_argument("--rerank", action="store_true", help="ask with rerank")
    arguments = parser.parse_args()
    sets = read_sets(arguments)
    if arguments.xquad:
        sets["XQuAD"] = datasets.xquad(arguments.xquad)
    if not sets:
        parser.error("give --locomo, --beam or --xquad")
    print("| Set | Category | Questions | Before consolidation | After |\n|---|---|---|---|---|")
    with running_stash("--no-worker") as service:
        for name, conversations in sets.items():
            refs = {}
            for conversation in conversations:
                refs |= store(service, conversation)
            asking = (conversations, refs, arguments.rerank, 3 if name == "XQuAD" else 10)
            before = score(service, *asking)
            service.consolidate()
            after = score(service, *asking)
            for category, scores in before.items():
                figures = f"{len(scores)} | {mean(scores):.3f} | {mean(after[category]):.3f}"
                print(f"| {name} | {category} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
