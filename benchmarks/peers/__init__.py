"""Scripts that run in the peers' environments, where Tallyboard's dependencies are not installed."""
