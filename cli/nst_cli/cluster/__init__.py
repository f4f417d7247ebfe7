"""Painting on a Dask cluster. Workers only read; the coordinator writes results and ledger."""
