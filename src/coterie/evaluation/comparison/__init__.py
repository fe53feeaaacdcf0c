"""Scores of the agreement between two clusterings."""
