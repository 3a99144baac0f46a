"""Tests of the column store's insides, which go when it does."""
