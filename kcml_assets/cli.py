"""The command line. Each command imports what it needs, so that `kcml --help` is instant."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from kcml_assets.errors import InputError
from kcml_assets.progress import log


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale, as users' names may hold any letter.
    # The libraries make millions of lasting objects, which the collector would walk again and again, and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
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
    from kcml_assets.report import report_path
    from kcml_assets.study.load import load_study

    faults = refresh(load_study(arguments.dir), all_snapshots=getattr(arguments, "all_snapshots", False))
    for fault in faults:
        log.error("Failed: %s", fault)
    if faults:
        log.error("What failed keeps its last published results.")
    if (page := report_path(arguments.dir)).exists():
        print(f"Open {page} in a browser.")
    return 1 if faults else 0


def demo(arguments: argparse.Namespace) -> int:
    """Write a simulated study that exercises every asset, and run it."""
    from kcml_assets.demo import write_demo

    write_demo(arguments.dir)
    return run(arguments)


def init(arguments: argparse.Namespace) -> None:
    """Start a study, with a commented kcml.yaml."""
    from kcml_assets.study.starter import start_study

    folder = arguments.dir
    start_study(
        folder, arguments.screen, arguments.annotations, arguments.ontology, arguments.genes, arguments.date
    )
    todo = [] if arguments.screen else [f"add a screen to {folder / 'kcml.yaml'}"]
    todo += [] if arguments.annotations else [f"kcml fetch {folder}"]
    print(f"Started a study in {folder}. Next: {'; '.join([*todo, f'kcml run {folder}'])}")


def fetch(arguments: argparse.Namespace) -> None:
    """Download the current or a dated GO snapshot, and the HGNC table."""
    from kcml_assets.study.fetch import fetch_genes, fetch_snapshot
    from kcml_assets.study.load import load_study
    from kcml_assets.study.starter import name_gene_table

    study = load_study(arguments.dir, may_be_absent=["genes"])
    fetch_snapshot(study, arguments.date)
    if arguments.genes or not (study.genes and study.genes.exists()):
        name_gene_table(study, fetch_genes(study))


def status(arguments: argparse.Namespace) -> None:
    """Say what is fresh, stale or failed, and why."""
    from kcml_assets.study.load import load_study
    from kcml_assets.terminal.status import print_status

    print_status(load_study(arguments.dir))


def ui(arguments: argparse.Namespace) -> int:
    """Start the Dagster UI on loopback, with the sensor and the schedule."""
    from kcml_assets.defs.ui import serve
    from kcml_assets.study.load import load_study

    return serve(load_study(arguments.dir), arguments.port)


def sql(arguments: argparse.Namespace) -> None:
    """Query the published database. With no query, list its tables."""
    from kcml_assets.terminal.query import run_query

    run_query(arguments.dir, arguments.query, arguments.format, arguments.output)


def gene(arguments: argparse.Namespace) -> None:
    """A gene's predicted functions, and whether GO has since confirmed any."""
    from kcml_assets.terminal.answers import print_gene

    print_gene(arguments.dir, arguments.gene, arguments.screen, arguments.model, arguments.top)


def term(arguments: argparse.Namespace) -> None:
    """A term's best candidates, and the evidence for them."""
    from kcml_assets.terminal.answers import print_term

    print_term(arguments.dir, arguments.term, arguments.screen, arguments.model, arguments.top)


def variant(arguments: argparse.Namespace) -> None:
    """A variant's call, and the evidence for it."""
    from kcml_assets.terminal.answers import print_variant

    print_variant(arguments.dir, arguments.variant)


def export(arguments: argparse.Namespace) -> None:
    """Write the ranked candidates, or any table, as CSV, xlsx, Parquet or GMT."""
    from kcml_assets.terminal.export import export as write

    choices = {name: getattr(arguments, name) for name in ("table", "terms", "screen", "model", "top")}
    print(write(arguments.dir, arguments.output, **choices))


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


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
    sub = command(init, folder=None)
    sub.add_argument("--screen", type=Path, metavar="FILE", help="a table of gene profiles")
    sub.add_argument("--annotations", type=Path, metavar="FILE", help="a GAF, GMT or other annotation file")
    sub.add_argument(
        "--ontology", type=Path, metavar="FILE", help="its .obo file; by default, the one beside it"
    )
    sub.add_argument("--date", help="the annotations' date; by default, from their folder, header or file")
    sub.add_argument("--genes", type=Path, metavar="FILE", help="the HGNC complete set")
    sub = command(fetch)
    sub.add_argument("--date", help="a GO release, such as 2024-01-17; by default, the current one")
    sub.add_argument(
        "--genes", action="store_true", help="replace the study's HGNC table with the current one"
    )
    command(run).add_argument(
        "--all-snapshots",
        action="store_true",
        help="bring new code or a new gene table to older snapshots too",
    )
    command(status)
    command(ui).add_argument("--port", type=int, default=3000)
    sub = command(sql, folder=None)
    sub.add_argument("query", nargs="?", metavar="QUERY", help="SQL, or - to read it from standard input")
    sub.add_argument(
        "--format", choices=["table", "csv", "parquet", "xlsx"], help="by default, as --output ends"
    )
    sub.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here instead of printing")
    by_gene, by_term, to_file = command(gene), command(term), command(export)
    by_gene.add_argument("gene", metavar="GENE", help="a symbol or HGNC id, in any letter case")
    by_term.add_argument("term", metavar="TERM", help="an id, a name, or words from a name")
    command(variant).add_argument("variant", metavar="VARIANT", help="its name, or part of it")
    to_file.add_argument("-o", "--output", type=Path, metavar="FILE", help="by default, a CSV in DIR/exports")
    to_file.add_argument("--table", help="a table or SQL model to write, instead of the candidates")
    to_file.add_argument(
        "--term", dest="terms", action="append", default=[], help="only this term; may be repeated"
    )
    to_file.add_argument("--top", type=_count, metavar="N", help="candidates of each term: 50, or 0 for all")
    for sub in (by_gene, by_term):
        sub.add_argument("--top", type=_count, default=10, metavar="N", help="rows of each table; 0 for all")
    for sub in (by_gene, by_term, to_file):
        sub.add_argument("--screen", help="by default, the fusion `all` where it can classify the term")
        sub.add_argument("--model", help="by default, `joint` where it can classify the term")
    return parser
