"""Traces a game for as long as it is recorded, and keeps who held up each of its stutters."""
