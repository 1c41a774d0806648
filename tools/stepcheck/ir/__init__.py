"""Typed expressions: what formulas mean, whatever their spelling."""
