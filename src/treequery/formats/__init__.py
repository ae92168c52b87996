"""Files and frames in, files out. Readers make columns, and `gate` checks the tree."""
