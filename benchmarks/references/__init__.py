"""Plain programs that the benchmarks time treequery against."""
