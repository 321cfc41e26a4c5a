"""Trains the judge's adapter: `python -m training`, after `pip install ".[train]"`."""

import argparse
import json
import random
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, Truncation
from torch.nn import functional

from stash.providers.judge import ADAPTER, BASE, LABELS, MAX_TOKENS
from training import examples
from training.examples import Pair
from training.model import AdaptedModel

BATCH = 32
LEARNING_RATE = 8e-4
# The share of pairs that outdate nothing which an epoch takes, by the older note's rank.
SAMPLED = (0.8, 0.55, 0.35, 0.3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--output", type=Path, default=ADAPTER)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_default_device(device := "cuda" if torch.cuda.is_available() else "cpu")

    tokenizer = Tokenizer.from_file(hf_hub_download(BASE.name, "tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
    tokenizer = tokenizer.compile()
    config = json.loads(Path(hf_hub_download(BASE.name, "config.json")).read_text())
    weights = load_file(hf_hub_download(BASE.name, "model.safetensors"), device)
    model = AdaptedModel(weights, config, 1 + len(LABELS))

    pairs, singles = examples.pairs(validation=False), examples.singles(validation=False)
    epochs = []
    for _ in range(arguments.epochs):
        taken = [pair for pair in pairs if pair.outdates or random.random() < SAMPLED[pair.rank]]
        epochs.append(_batches(tokenizer, taken) + _batches(tokenizer, singles))
        random.shuffle(epochs[-1])
    steps = sum(map(len, epochs))
    print(f"{len(pairs)} pairs, {len(singles)} sentences, {steps} steps", flush=True)

    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.1, anneal_strategy="linear"
    )
    for number, batches in enumerate(epochs, 1):
        model.train()
        for step, (batch, ids) in enumerate(batches):
            _loss(batch, model(ids, ids > 0)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            if step % 50 == 0:
                print(f"epoch {number}, step {step} of {len(batches)}", flush=True)
        save_file(model.adapter(), arguments.output)
        _validate(model.eval(), tokenizer)


def _batches(tokenizer, chosen):
    """Examples of about one length go together, so that little is padding."""
    encoded = [
        (each, tokenizer.encode([each.old, each.new] if isinstance(each, Pair) else each.text).ids)
        for each in chosen
    ]
    encoded.sort(key=lambda pair: len(pair[1]) + 4 * random.random())
    groups = (zip(*encoded[at : at + BATCH], strict=True) for at in range(0, len(encoded), BATCH))
    pad = torch.nn.utils.rnn.pad_sequence
    return [(batch, pad(list(map(torch.tensor, ids)), batch_first=True)) for batch, ids in groups]


def _loss(batch, logits):
    if isinstance(batch[0], Pair):
        wanted = torch.tensor([float(pair.outdates) for pair in batch])
        return functional.binary_cross_entropy_with_logits(logits[:, 0], wanted)
    wanted = torch.tensor([LABELS.index(single.label) for single in batch])
    return 0.5 * functional.cross_entropy(logits[:, 1:], wanted)


@torch.no_grad()
def _validate(model, tokenizer):
    def outputs(chosen):
        for batch, ids in _batches(tokenizer, chosen):
            yield from zip(batch, model(ids, ids > 0), strict=True)

    scored = [(logits[0].sigmoid(), p.outdates) for p, logits in outputs(examples.pairs(True))]
    for threshold in (0.3, 0.5, 0.7, 0.8, 0.9):
        found = [right for score, right in scored if score >= threshold]
        total = sum(right for _, right in scored)
        print(f"at {threshold}: {sum(found)} of {len(found)} findings right, of {total} changes")
    named = [LABELS[out[1:].argmax()] == s.label for s, out in outputs(examples.singles(True))]
    print(f"{sum(named)} of {len(named)} sentences classified rightly", flush=True)


if __name__ == "__main__":
    main()
