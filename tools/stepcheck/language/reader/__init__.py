"""Tokens become typed expressions, by recursive descent."""
