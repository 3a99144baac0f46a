"""Web analytics: recording traffic, and reporting on it."""
