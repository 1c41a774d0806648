"""The benchmark. It is no part of the installed package."""
