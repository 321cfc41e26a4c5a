"""Records and the rules about them: pure, with no I/O."""
