"""Graphs, clusterings, errors, the registry and the runtime."""
