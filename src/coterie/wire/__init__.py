"""What the server and its client both speak: graphs and results as archives, and errors by name."""
