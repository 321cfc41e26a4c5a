"""The reasoner that asks an OpenAI-compatible language model."""
