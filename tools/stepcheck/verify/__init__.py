"""Claims become verdicts."""
