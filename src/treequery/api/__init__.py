"""The public classes and calls, with their types and manuals. `queries` and `io` do the work."""
