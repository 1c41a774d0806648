"""Moved: use `workspace.library.Library`, or `verify.surroundings` inside `verify/`."""

from typing import Any

Library = Any
