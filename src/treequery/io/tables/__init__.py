"""Read and write tables, whatever they are for: a tree, pairs, sites or answers."""
