"""Measures the checker: plants typos in the printed formulas and sees which are caught."""
