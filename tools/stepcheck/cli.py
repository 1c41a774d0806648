"""Checks the equations in Markdown exactly as they are printed, and publishes them."""

import gc
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from stepcheck import collect_garbage_rarely, use_one_blas_thread
from stepcheck.source import Diagnostic
from stepcheck.terminal import describe_problem

# Each is a module of `stepcheck.commands`, with `add_arguments` and `run`.
COMMANDS = (
    "check",
    "scan",
    "declare",
    "explain",
    "build",
    "watch",
    "status",
    "new",
    "erratum",
    "stamp",
    "mutate",
)


def console() -> None:
    """The `stepcheck` command. Collecting garbage while importing and at exit is wasted time."""
    collect_garbage_rarely()
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    use_one_blas_thread()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = ArgumentParser(prog="stepcheck", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    argv = sys.argv[1:] if argv is None else argv
    # Only the help and a usage error need every command to be imported.
    for name in [name for name in argv[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f"stepcheck.commands.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    # Only a command's own parser can take options between its operands, and it loses a `--`.
    own = commands.choices.get(argv[0]) if argv and "--" not in argv else None
    arguments = own.parse_intermixed_args(argv[1:]) if own else parser.parse_args(argv)
    try:
        status: int = arguments.run(arguments)
    except Diagnostic as problem:
        print(describe_problem(problem), file=sys.stderr)
        return 2
    except BrokenPipeError:  # as when the output is piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except OSError as error:
        print(f"{error.filename or parser.prog}: error: {error.strerror or error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status
