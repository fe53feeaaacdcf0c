"""Compiled primitives that several methods share."""
