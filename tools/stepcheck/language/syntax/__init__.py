"""Formulas cut into steps, with their notes, before any name has a meaning."""
