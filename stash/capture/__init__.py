"""Turns and transcripts of conversations, as the client, the proxy and the importers read them."""
