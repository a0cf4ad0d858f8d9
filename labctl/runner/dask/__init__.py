"""Virtual trials on a Dask cluster."""
