"""Checks the equations in Markdown exactly as they are printed."""
