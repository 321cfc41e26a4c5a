"""The scheduled worker that consolidates namespaces."""
