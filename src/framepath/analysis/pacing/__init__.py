"""Frame pacing: which cap, queue and present mode to recommend."""
