"""Benchmarks. Each is one command, `python -m benchmarks.NAME`."""
