"""Methods that cluster edges."""
