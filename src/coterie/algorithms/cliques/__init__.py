"""Methods built on triangles and cliques."""
