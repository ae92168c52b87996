"""The one way in and out: users' objects become checked arrays of positions, and back."""
