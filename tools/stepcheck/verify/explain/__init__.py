"""Tells an author why a step fails."""
