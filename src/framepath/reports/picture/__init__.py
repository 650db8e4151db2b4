"""A page as one picture, drawn by Matplotlib with no window or browser."""
