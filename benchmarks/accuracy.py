"""Evidence Recall@10 through a real server, before and after consolidation.

python -m benchmarks.accuracy --locomo FILE --beam FOLDER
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


def read_sets(parser, arguments):
    sets = {}
    if arguments.locomo:
        sets["LoCoMo"] = locomo = datasets.locomo(arguments.locomo)
        sets["anonymous"] = [conversation.anonymous() for conversation in locomo]
        sets["untidy"] = [untidy(conversation) for conversation in locomo]
    if arguments.beam:
        sets["BEAM"] = datasets.beam(arguments.beam)
    return sets or parser.error("give --locomo, --beam or both")


def store(service, conversation):
    """Each episode's ref, by id."""
    ids = []
    for items in conversation.batches():
        ids += service.call("remember_many", items=items, namespace=conversation.name)["ids"]
    return dict(zip(ids, (turn.ref for turn in conversation.turns), strict=True))


def score(service, conversations, refs):
    """Recall@10 over all questions, then for each category."""
    scores = defaultdict(list)
    for conversation in conversations:
        for question in conversation.questions:
            arguments = {"query": question.text, "namespaces": conversation.name}
            hits = service.call("recall", **arguments, **datasets.RECALL_ARGUMENTS)
            cited = [refs.get(id_, id_) for hit in hits for id_ in hit["episode_ids"]]
            for category in ("all", question.category):
                scores[category].append(datasets.evidence_recall(question.evidence, cited))
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    sets = read_sets(parser, parser.parse_args())
    print("| Set | Category | Questions | Before consolidation | After |\n|---|---|---|---|---|")
    with running_stash("--no-worker") as service:
        for name, conversations in sets.items():
            refs = {}
            for conversation in conversations:
                refs |= store(service, conversation)
            before = score(service, conversations, refs)
            service.consolidate()
            after = score(service, conversations, refs)
            for category, scores in before.items():
                figures = f"{len(scores)} | {mean(scores):.3f} | {mean(after[category]):.3f}"
                print(f"| {name} | {category} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
