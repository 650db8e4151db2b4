"""Results in order of time, and the steps in them."""
