"""Methods that merge communities pair by pair."""
