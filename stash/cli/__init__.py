"""The command line: the only place that knows both the server and the worker."""
