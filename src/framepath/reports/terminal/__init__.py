"""A page as text in a terminal."""
