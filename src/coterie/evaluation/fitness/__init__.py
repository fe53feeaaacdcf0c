"""Scores of one clustering on its graph."""
