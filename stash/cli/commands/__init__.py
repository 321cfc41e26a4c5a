"""Commands that are more than one operation. A module here is a command of its name."""
