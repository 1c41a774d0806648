"""Integrals and expectations."""
