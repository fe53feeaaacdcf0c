"""Methods that follow random walks."""
