"""The decision on several sides, as sentences and as JSON."""
