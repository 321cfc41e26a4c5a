"""Exports the cross-encoder that Hindsight's ONNX reranker runs. Needs Hindsight's environment."""

import sys

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def main(target):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(MODEL, attn_implementation="eager")
    pairs = AutoTokenizer.from_pretrained(MODEL)(
        ["a query", "another"], ["a longer passage", "text"], padding=True, return_tensors="pt"
    )
    inputs = ["input_ids", "attention_mask", "token_type_ids"]
    torch.onnx.export(
        model.eval(),
        tuple(pairs[name] for name in inputs),
        target,
        input_names=inputs,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs}
        | {"logits": {0: "batch"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main(sys.argv[1])
