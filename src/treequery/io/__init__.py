"""Files and frames: readers make a `Model`, and writers take one."""
