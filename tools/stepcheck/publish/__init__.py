"""Turns a checked book into a PDF, a site or LaTeX."""
