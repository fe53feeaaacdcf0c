"""Methods that split by eigenvectors."""
