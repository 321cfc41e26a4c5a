"""The reasoner's prompts and the instructions for agents."""
