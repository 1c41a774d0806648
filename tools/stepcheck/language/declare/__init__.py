"""Declarations and definitions give names their meanings."""
