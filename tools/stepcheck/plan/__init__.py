"""Rewrites expressions into forms that are cheaper or safer to evaluate."""
