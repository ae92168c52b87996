"""The families of questions, each a thin layer between the model and the kernels."""
