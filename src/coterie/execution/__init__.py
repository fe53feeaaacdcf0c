"""Many jobs at once: on threads, in worker processes that can be killed, or on a Dask cluster."""
