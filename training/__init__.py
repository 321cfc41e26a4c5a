"""Trains the adapter of the local judge. This alone needs PyTorch."""
