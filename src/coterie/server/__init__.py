"""The experiment server behind `coterie serve`. `app.serve` starts it; the rest is its inside."""
