"""What reads memory and proposes: built-in rules, or a language model."""
