"""Tuning, the paper's experiments and the HTML report."""
