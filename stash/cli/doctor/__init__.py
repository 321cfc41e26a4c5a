"""What `stash doctor` looks at."""
