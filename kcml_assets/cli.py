"""The command line. Each command imports what it needs, so that `kcml --help` is instant."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from kcml_assets.errors import InputError

log = logging.getLogger("kcml")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    log.setLevel(logging.INFO)
    log.propagate = False
    log.handlers = [logging.StreamHandler()]
    try:
        return arguments.command(arguments) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # As after `| head`.
        return 0
    except (InputError, OSError) as error:
        log.error("kcml: %s", error)
        return 1
    except KeyboardInterrupt:
        log.error("kcml: stopped. The next run carries on from here.")
        return 130


def run(arguments: argparse.Namespace) -> int:
    """Materialise what is missing or stale, and publish."""
    from kcml_assets.refresh import refresh
    from kcml_assets.study.load import load_study

    faults = refresh(load_study(arguments.dir), all_snapshots=getattr(arguments, "all_snapshots", False))
    for fault in faults:
        log.error("Failed: %s", fault)
    if faults:
        log.error("What failed keeps its last published results.")
    return 1 if faults else 0


def demo(arguments: argparse.Namespace) -> int:
    """Write a simulated study that exercises every asset, and run it."""
    from kcml_assets.demo import write_demo

    write_demo(arguments.dir)
    return run(arguments)


def sql(arguments: argparse.Namespace) -> None:
    """Query the published database. With no query, list its tables."""
    from kcml_assets.terminal.query import run_query

    run_query(arguments.dir, arguments.query, arguments.format, arguments.output)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kcml",
        description="Gene functions from perturbation screens, and variant impact from cell profiles.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Callable[..., int | None], folder: str | None = ".") -> argparse.ArgumentParser:
        sub = commands.add_parser(function.__name__, help=function.__doc__, description=function.__doc__)
        sub.set_defaults(command=function)
        optional = {"nargs": "?", "default": Path(folder)} if folder else {}
        sub.add_argument("dir", type=Path, metavar="DIR", help="the study's folder", **optional)  # type: ignore[arg-type]
        return sub

    command(demo, folder="demo")
    command(run).add_argument(
        "--all-snapshots",
        action="store_true",
        help="bring new code or a new gene table to older snapshots too",
    )
    sub = command(sql, folder=None)
    sub.add_argument("query", nargs="?", metavar="QUERY", help="SQL, or - to read it from standard input")
    sub.add_argument(
        "--format", choices=["table", "csv", "parquet", "xlsx"], help="by default, as --output ends"
    )
    sub.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here instead of printing")
    return parser
