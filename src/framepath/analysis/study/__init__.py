"""A study: games by settings, with passes in each cell. How logs fall into that grid, and what it finds."""
