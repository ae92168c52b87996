"""One file for each format of tree, with its `read` and `write`. `io.registry` lists them."""
