"""The only code of this app that knows an earlier format. It converts what it finds, once."""
