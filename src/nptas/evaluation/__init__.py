"""Splits, replay, metrics and significance."""
