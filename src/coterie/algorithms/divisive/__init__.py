"""Methods that take a graph apart."""
