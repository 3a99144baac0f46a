"""Tallyboard as a site of its own."""
