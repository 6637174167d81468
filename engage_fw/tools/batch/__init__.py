"""Many recordings in one job, on this machine or on a Dask cluster."""
