"""Computing pieces of a plan in worker processes, here or on a Dask cluster."""
