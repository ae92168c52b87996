"""Users' arrays, Series and text become checked NumPy arrays. Knows nothing of trees."""
