"""Methods in which labels spread between neighbours."""
