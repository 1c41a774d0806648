"""Drafts a file's `check` block and notes. Only its words can make a step a hypothesis."""
