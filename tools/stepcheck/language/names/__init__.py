"""The names that a file can see, and how a use is matched against them."""
