"""One record for each function, type and distribution that the language knows.

Reading a book loads neither NumPy nor flint, so a record names its numerical code as
`module:name`, and `resolve` imports it on first use.
"""

import pkgutil
from functools import cache
from typing import Any


@cache
def resolve(reference: str) -> Any:
    """`module:name`, where a module that starts with a dot is one of this package."""
    return pkgutil.resolve_name("stepcheck" + reference if reference[0] == "." else reference)
