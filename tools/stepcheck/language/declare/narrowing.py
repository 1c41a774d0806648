"""A `tested` clause or note: a limit of the checker, and no condition of the mathematics."""

from dataclasses import dataclass

from stepcheck.ir.nodes import Relation
from stepcheck.language.declare.restrictions import where_members_exist
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader.reader import Reader
from stepcheck.language.syntax.tokens import fragment, listed, spelled
from stepcheck.source import Excerpt


@dataclass(frozen=True)
class Narrowing:
    # What stands between its commas, as LaTeX.
    conditions: tuple[str, ...]
    relations: tuple[Relation, ...]

    @property
    def latex(self) -> str:
        return ", ".join(self.conditions)


def read_narrowing(source: Excerpt, scope: Scope) -> Narrowing:
    tokens = fragment(source, scope.macros)
    relations = Reader(scope, source).relations(tokens)
    conditions = tuple(map(spelled, listed(tokens)))
    return Narrowing(conditions, tuple(map(where_members_exist, relations)))
