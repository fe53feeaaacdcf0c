"""Methods that move nodes and merge communities, level by level."""
