"""Looking after what has been counted: health, deletion, a person's data, and periodic work."""
