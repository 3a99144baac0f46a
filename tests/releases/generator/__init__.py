"""Makes the synthetic files of a release with that release's own code. The tests do not need it."""
