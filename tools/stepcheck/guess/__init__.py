"""Guesses what the symbols of undeclared notes are: to draft declarations, or to scan for typos."""
