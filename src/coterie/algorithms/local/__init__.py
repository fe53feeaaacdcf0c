"""Methods that grow communities around single nodes."""
