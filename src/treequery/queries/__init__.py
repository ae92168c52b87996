"""The families of questions, each a thin layer between `gate` and `kernels`."""
