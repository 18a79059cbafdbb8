"""The rows of the benchmark. Each module has a function `rows`."""
