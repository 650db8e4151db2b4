"""Each kind of result, described once as a Page. Nothing here draws, and no text here is escaped."""
