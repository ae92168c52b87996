"""How kernels are compiled, cached and spread over threads. Knows nothing of trees."""
