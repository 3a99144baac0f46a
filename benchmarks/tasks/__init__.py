"""What the benchmarks ask of other processes. Each file says which programs can run it."""
