"""Blend's part of the index: activity counters, features and a small network."""
