"""Chooses the sizes and the points at which a step is tried."""
