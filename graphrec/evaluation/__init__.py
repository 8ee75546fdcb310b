"""Judging algorithms on held-out edges, and choosing parameters by that."""
