"""Graphs with planted communities: a module a model, and the parts that they share."""
