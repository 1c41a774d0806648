"""Counts the scalar steps with no sum, integral or hypothesis, and those that SymPy proves."""

from argparse import ArgumentParser
from pathlib import Path

from stepcheck.commands.check import files_in
from stepcheck.ir.nodes import Average, Integral, Reduce, walk
from stepcheck.language.claims import Claim
from stepcheck.verify.checks.proofs import proves
from stepcheck.verify.judge import Judge
from stepcheck.workspace import Workspace


def is_closed(claim: Claim) -> bool:
    nodes = walk(*claim.relation.children)
    return all(n.shape.is_scalar and not isinstance(n, Reduce | Integral | Average) for n in nodes)


def main() -> None:
    parser = ArgumentParser(prog="bench.proved", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files that pass")
    workspace, claims = Workspace(), list[Claim]()
    for path in files_in(parser.parse_args().paths):
        document = workspace.library(path).document(path)
        steps = (step for step in document.steps if step.role == "claim")
        free = (step for step in steps if not Judge(document).premises([step]))
        claims += filter(is_closed, map(document.claim, free))
    equations = sum(c.relation.sign == "=" and c == Claim(c.relation) for c in claims)
    print(f"{sum(map(proves, claims))} proved, of {equations} equations in {len(claims)} steps")


main()
