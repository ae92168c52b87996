"""What a tree is: ids, a shape, and columns on nodes or edges. `model.Model` holds them."""
