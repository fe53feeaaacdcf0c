"""Methods that fit a statistical model."""
