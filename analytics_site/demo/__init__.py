"""Synthetic data, so that no page is empty."""
