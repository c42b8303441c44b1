"""Logs and catalogues in; sessions and dwell times out."""
