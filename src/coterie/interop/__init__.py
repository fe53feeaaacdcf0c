"""One adapter for each library whose objects can stand for a graph."""
