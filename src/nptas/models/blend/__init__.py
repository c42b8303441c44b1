"""Blend: neighbors and trending items, ordered by a ranker learned from the log."""
