"""Replies in the wire formats of the three model APIs, for the scripted server to send."""

import json
from hashlib import sha256

from tests.support.scripted_model import Response, refusal

USAGE = {"input_tokens": 1, "output_tokens": 1}


def answering(text="", call=None, call_id="call-1"):
    """A script that answers any of the APIs with this text and a `(name, arguments)` tool call."""

    def script(request):
        endpoint = request.path.partition("?")[0].rpartition("/")[2]
        whole, events = FORMATS[endpoint](text, call, call_id)
        if not request.body.get("stream"):
            return Response(200, whole)
        return Response(200, event_stream(events), {"Content-Type": "text/event-stream"})

    return script


def thinking(text, call=None):
    """Anthropic's messages with preserved thinking: a block's signature covers all before it."""

    def script(request):
        prefix = [request.body.get("system")]
        for said in request.body["messages"]:
            blocks = said["content"] if isinstance(said["content"], list) else [said["content"]]
            thoughts = [block for block in blocks if "signature" in str(block)]
            if any(thought["signature"] != _signed(prefix) for thought in thoughts):
                return refusal(400, "The block is bound to a different conversation.")
            prefix.append([block for block in blocks if block not in thoughts])
        whole, events = message(text, call, signature=_signed(prefix))
        if not request.body.get("stream"):
            return Response(200, whole)
        return Response(200, event_stream(events), {"Content-Type": "text/event-stream"})

    return script


def _signed(prefix):
    return sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def event_stream(events):
    return "".join(map(_event, events)).encode()


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def chat_completion(text, call, call_id="call-1"):
    head = {"id": "chat-1", "created": 0, "model": "scripted"}
    message = {"role": "assistant", "content": text or None}
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in _pieces(text))]
    if call:
        arguments = json.dumps(call[1])
        tool = {"id": call_id, "type": "function"}
        message["tool_calls"] = [tool | {"function": {"name": call[0], "arguments": arguments}}]
        steps = [tool | {"function": {"name": call[0], "arguments": ""}}]
        steps += [{"function": {"arguments": piece}} for piece in _pieces(arguments)]
        deltas += [{"tool_calls": [{"index": 0, **step}]} for step in steps]
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    choices = [*({"index": 0, "delta": delta} for delta in deltas), end | {"delta": {}}]
    chunks = [head | {"object": "chat.completion.chunk", "choices": [one]} for one in choices]
    whole = head | {"object": "chat.completion", "choices": [end | {"message": message}]}
    return whole, [*chunks, "[DONE]"]


def response(text, call, call_id="call-1"):
    head = {"id": "response-1", "object": "response", "model": "scripted", "output": []}
    events, output = [{"type": "response.created", "response": head}], []
    if text:
        part = {"type": "output_text", "text": "", "annotations": []}
        item = {"type": "message", "id": f"item-{call_id}", "role": "assistant", "content": []}
        at = {
            "output_index": 0,
            "content_index": 0,
            "item_id": f"item-{call_id}",
            "sequence_number": 0,
        }
        events.append({"type": "response.output_item.added", "output_index": 0, "item": item})
        events.append({"type": "response.content_part.added", "part": part, **at})
        delta = {"type": "response.output_text.delta", "logprobs": [], **at}
        events += [delta | {"delta": piece} for piece in _pieces(text)]
        output.append(item | {"content": [part | {"text": text}]})
    if call:
        tool = {"type": "function_call", "id": "item-2", "call_id": call_id}
        namespace, _, name = call[0].rpartition(".")
        tool |= {"namespace": namespace} if namespace else {}
        output.append(tool | {"name": name, "arguments": json.dumps(call[1])})
    done = {"type": "response.output_item.done"}
    events += [done | {"output_index": n, "item": item} for n, item in enumerate(output)]
    whole = head | {"status": "completed", "output": output}
    return whole, [*events, {"type": "response.completed", "response": whole}]


def message(text, call, call_id="call-1", signature=None):
    head = {
        "id": "m-1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "usage": USAGE,
    }
    blocks = []
    if signature:
        thought = {"type": "thinking", "thinking": "", "signature": ""}
        signed = {"signature": signature}
        blocks.append((thought, [{"type": "signature_delta", **signed}], signed))
    if text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(text)]
        blocks.append(({"type": "text", "text": ""}, deltas, {"text": text}))
    if call:
        tool = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        pieces = _pieces(json.dumps(call[1]))
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        blocks.append((tool, deltas, {"input": call[1]}))
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, (start, deltas, _) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    events += [{"type": "message_delta", "delta": end, "usage": USAGE}, {"type": "message_stop"}]
    return head | end | {"content": [start | filled for start, _, filled in blocks]}, events


FORMATS = {"completions": chat_completion, "responses": response, "messages": message}
