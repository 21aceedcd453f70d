"""`kcml gene`, `kcml term` and `kcml variant`: the report's answers, printed."""

from pathlib import Path
from typing import Any

from kcml_assets.answers import answering, cohorts, genes, terms, variants
from kcml_assets.terminal.lookup import look_up
from kcml_assets.terminal.printer import Printer, say
from kcml_assets.terminal.sources import keep_sources

PRECISION = """
format('{:.1f}% ({:.1f}-{:.1f})', 100 * expected_precision, 100 * precision_low, 100 * precision_high) AS "precision"
"""
SOURCE = "screen || '/' || model AS source"


def print_gene(folder: Path, typed: str, screen: str | None, model: str | None, top: int) -> None:
    with answering(folder) as db:
        gene, printer = look_up(db, "gene", typed), Printer(db, top)
        keep_sources(db, screen, model)
        screened = printer.rows(genes.SCREENED, gene=gene)
        say(f"{gene}, screened in {screened[0]['screens']}." if screened else f"{gene} is in no screen.")
        # As on the page: only a term's first ranking that scored the gene speaks, lest one screen outshout the fusion.
        first = """
            AND ranking IN (
                SELECT min(ranking) FROM rankings
                WHERE screen = 'all' OR screen IN (SELECT screen FROM screen_genes WHERE gene = $gene) GROUP BY term_id
            )
            ORDER BY expected_precision DESC, rank, ranking
        """
        columns = f"term_id, term_name, {PRECISION}, rank, lookalikes, {SOURCE}"
        if not printer.table(genes.CANDIDATES, columns, first, gene=gene) and screened:
            say("It is not predicted for any term that it is not annotated to.")
        columns = f"term_id, term_name, trained_on, confirmed_in, rank, {SOURCE}"
        printer.table(genes.CONFIRMED, columns, gene=gene)
        printer.table(genes.OFF_TARGET, f"term_id, term_name, rank, {SOURCE}", gene=gene)
        printer.table(genes.KNOWN, gene=gene)
        printer.table(variants.CALLS, "experiment, variant, call, meaning, effect_size, impact_q", gene=gene)
        printer.table(variants.UNPAIRED, gene=gene)


def print_term(folder: Path, typed: str, screen: str | None, model: str | None, top: int) -> None:
    with answering(folder) as db:
        term_id, printer = look_up(db, "term", typed), Printer(db, top)
        # The signature comes from kcml whichever model is asked for, so the narrowing is undone.
        db.begin()
        keep_sources(db, screen, model)
        chosen = next(iter(printer.rows(terms.RANKINGS, term_id=term_id)), None)
        db.rollback()

        [term] = printer.rows(terms.TERMS, term_id=term_id)
        say(f"{term_id}  {term['term_name']}  ({term['n_genes']:,} annotated genes)")
        if term["includes"]:
            say(f"Includes: {term['includes']}")
        say(_verdict(chosen))
        if chosen:
            ranking = chosen["ranking"]
            printer.table(
                genes.CANDIDATES, f"rank, gene, {PRECISION}, lookalikes", "ORDER BY rank", ranking=ranking
            )
            columns = f"{SOURCE}, classifiable, test_auroc, lift, q_value, top_20_precision"
            Printer(db).table(terms.RANKINGS, columns, term_id=term_id)
            printer.table(
                terms.SIGNATURE, f"{SOURCE}, feature, effect, known_effect, ks_statistic", ranking=ranking
            )
            for answer in (terms.FUSION, terms.NETWORKS, terms.PATHWAYS, terms.LATER):
                printer.table(answer, ranking=ranking)
            printer.table(genes.OFF_TARGET, "rank, gene", ranking=ranking)
        printer.table(cohorts.EVIDENCE, "* EXCLUDE (term_id, n_measured, highest_in)", term_id=term_id)
        printer.table(genes.CONFIRMED, f"gene, trained_on, confirmed_in, rank, {SOURCE}", term_id=term_id)
        printer.table(terms.SKIPPED, term_id=term_id)


def _verdict(chosen: dict[str, Any] | None) -> str:
    if chosen is None:
        return "No classifier has been trained for this term."
    source, auroc = f"{chosen['screen']}/{chosen['model']}", f"AUROC {chosen['test_auroc']:.3f}"
    if not chosen["classifiable"]:
        return f"{source} cannot classify it ({auroc}), so it has no candidates."
    if (expected := chosen["top_20_precision"]) is None:
        return f"{source} classifies it ({auroc}), but has no new candidates."
    return f"{source} classifies it ({auroc}). Its top {chosen['n_top']} have an expected precision of {expected:.1%}."


def print_variant(folder: Path, typed: str) -> None:
    with answering(folder) as db:
        variant, printer = look_up(db, "variant", typed), Printer(db)
        say(variant)
        for call in printer.rows(variants.CALLS, variant=variant):
            say(f"{call['meaning']} in {call['experiment']}, against {call['reference']}. {call['reason']}")
        for row in printer.rows(variants.UNPAIRED, variant=variant):
            say(f"No call in {row['experiment']}: {row['reason']}")
        change = (
            "format('{:.2f} ({:.2f} to {:.2f})', strength_change, strength_change_low, strength_change_high)"
        )
        columns = f"experiment, call, effect_size, impact_q, {change} AS strength_change, direction_q, published_call"
        printer.table(variants.CALLS, columns, variant=variant)
        printer.table(variants.CELL_CLASSES, variant=variant)
