"""Files and frames in, files out. Readers make columns, and leave all checks of a tree to `gate`."""
