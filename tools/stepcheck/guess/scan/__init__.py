"""Looks for typos in notes that declare nothing. A guess never earns a tick."""
