"""Looking after what has been counted: its size, health, retention, deletion and backup."""
