"""Metrics with intervals, stress checks, pictures and the report."""
