"""One file with all of Tallyboard's SQL rows and Redis keys. docs/managing-data.md describes it."""
