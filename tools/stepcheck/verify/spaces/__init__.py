"""The sizes that a step allows, and the map from raw numbers to its symbols' values."""
