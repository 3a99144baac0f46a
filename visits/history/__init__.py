"""A site's history: Parquet files whose bytes lie in SQL, and DuckDB to read and write them.

To learn it, follow one hit: `inbox`, `assembling`, `measuring`, `parts`, `catalogue`, `sealing`, `snapshot`.
"""
