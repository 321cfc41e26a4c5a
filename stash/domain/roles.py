"""Which roles in a conversation are people, whose word can change what is believed."""

import re

# What model APIs and agent frameworks call the parts that programs play.
_NAMES = {
    "tool": "tool tools function ipython observation environment system",
    "assistant": "assistant model ai bot chatbot agent subagent llm gpt chatgpt claude gemini "
    "copilot",
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def plain_role(role: str | None) -> str:
    """Return "tool", "assistant" or "user" for a role such as "function_call" or "AIMessage"."""
    words = {word.lower().removesuffix("message") for word in _WORD.findall(role or "")}
    words.add((role or "").strip().lower())
    return next((plain for plain, names in _NAMES.items() if words & {*names.split()}), "user")


def is_trusted(role: str | None) -> bool:
    """Say whether text with this role is a person's word. Text with no role is."""
    return plain_role(role) == "user"
