import gzip

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.go_terms import goatools_sets, our_sets
from kcml_assets.errors import InputError
from kcml_assets.genes import GeneTable
from kcml_assets.go.annotations import clean_annotations
from kcml_assets.go.changes import snapshot_changes
from kcml_assets.go.ontology import Ontology
from kcml_assets.go.term_sets import term_sets
from kcml_assets.readers.annotations import read_annotations
from kcml_assets.readers.obo import read_obo


def go(number):
    return f"GO:{number:07d}"


def ontology(folder, *terms):
    """Each term is its number and its further lines."""
    stanzas = [
        f"[Term]\nid: {go(n)}\nname: term {n}\nnamespace: biological_process\n" + "\n".join(lines)
        for n, *lines in terms
    ]
    (folder / "go.obo").write_text("\n\n".join([*stanzas, "[Typedef]\nid: part_of\nis_a: overlaps\n"]))
    return read_obo(folder / "go.obo")


def pairs(**genes):
    rows = [(gene, gene, go(term)) for gene, terms in genes.items() for term in terms]
    return pd.DataFrame(rows, columns=["gene", "gene_id", "term_id"], dtype="str")


def as_sets(sets):
    return sets.genes.groupby("term_id")["gene"].agg(set).to_dict()


def test_only_positive_annotations_climb_only_is_a_and_part_of(tmp_path):
    tree = ontology(
        tmp_path,
        [1, f"relationship: has_part {go(2)}"],
        [2, f"is_a: {go(1)} ! term 1", f"alt_id: {go(20)}"],
        [3, f"relationship: part_of {go(2)} ! term 2", f"relationship: regulates {go(4)}"],
        [4],
        [5, "is_obsolete: true", f"replaced_by: {go(3)}"],
        [6, "is_obsolete: true"],
        [7, "namespace: molecular_function", f"relationship: part_of {go(4)}"],
    )
    rows = [("A", "enables", 20), ("A", "", 2), ("B", "contributes_to", 5), ("C", "not|involved_in", 1),
            ("D", "NOT", 1), ("E", "", 6), ("F", "", 99), ("G", "", 7), ("H", "", 1)]  # fmt: skip
    lines = [
        f"DB\tP{n}\t{g}\t{q}\t{go(t)}\tR\tIEA\t\tP\t\t\tprotein\ttaxon:9606|taxon:1\t20200101\tDB"
        for n, (g, q, t) in enumerate(rows)
    ]
    (tmp_path / "a.gaf").write_text("\r\n".join(["!gaf-version: 2.2", *lines]))
    clean = clean_annotations(read_annotations(tmp_path / "a.gaf"), tree, GeneTable())
    found = as_sets(term_sets(clean.pairs, tree, min_genes=1, merge_jaccard=1))
    assert found == {go(1): {"A", "B", "H"}, go(2): {"A", "B"}, go(3): {"B"}, go(7): {"G"}}
    assert clean.left_out.groupby("reason")["n_rows"].sum().to_dict() == {
        "a NOT annotation": 2, "not in the ontology": 1, "obsolete, with no replacement": 1,
    }  # fmt: skip
    assert set(term_sets(clean.pairs, tree, min_genes=1, aspects=["MF"]).terms["term_id"]) == {go(7)}
    assert set(term_sets(clean.pairs, tree, only=["Term 3", go(20)]).terms["term_id"]) == {go(2), go(3)}
    assert clean_annotations(
        read_annotations(tmp_path / "a.gaf"), tree, GeneTable(), evidence=["IDA"]
    ).pairs.empty


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "gene2go",
            "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\n9606\tA\t{t}\tIEA\t-\n"
            "9606\tB\t{t}\tIEA\tNOT enables\n10090\tC\t{t}\tIEA\t-\n",
        ),
        ("uniprot.tsv", "Entry\tGene Names\tGene Ontology (GO)\nP1\tA ALIAS\ta name [{t}]\nP2\tB\t\n"),
        ("sets.gmt", "{t}\tdescription\tA\t\n"),
        ("pairs.csv", "GeneSymbol,FunctionalTermName\n'A',{t}\n"),
    ],
)
def test_every_form_of_annotation_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.format(t=go(1)).encode()))
    clean = clean_annotations(
        read_annotations(tmp_path / name), ontology(tmp_path, [1]), GeneTable(), taxon="9606"
    )
    assert clean.pairs.to_numpy().tolist() == [["A", "A", go(1)]]


def test_a_cut_ontology_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        ontology(tmp_path, [1, f"is_a: {go(2)}"])


numbers = st.integers(1, 7)


@given(
    st.sets(st.tuples(numbers, numbers)),
    st.dictionaries(st.sampled_from("ABCDEFGH"), st.sets(numbers, min_size=1), min_size=1),
)
def test_propagation_and_merging_on_any_graph_even_with_cycles(tmp_path_factory, edges, direct):
    terms = [[n, *(f"is_a: {go(parent)}" for child, parent in edges if child == n)] for n in range(1, 8)]
    tree, graph = ontology(tmp_path_factory.getbasetemp(), *terms), nx.DiGraph(edges)
    graph.add_nodes_from(range(1, 8))
    expected = {
        go(n): {g for g, own in direct.items() if own & (nx.ancestors(graph, n) | {n})} for n in range(1, 8)
    }
    expected = {term: genes for term, genes in expected.items() if genes}
    assert as_sets(term_sets(pairs(**direct), tree, 1, 99, 1)) == expected

    merged = term_sets(pairs(**direct), tree, 1, 99, 0.6)
    assert set(merged.members["member_id"]) == set(expected)
    for term, members in merged.members.groupby("term_id")["member_id"]:
        assert as_sets(merged)[term] == set().union(*(expected[member] for member in members))
        assert all(
            len(expected[m] & expected[term]) / len(expected[m] | expected[term]) > 0.6 for m in members
        )


def test_changes_tell_curation_from_restructuring(tmp_path):
    before, after = pairs(A=[1], B=[1], C=[2], D=[3], E=[4]), pairs(A=[1], C=[2], D=[2], F=[2])
    sets = term_sets(before, ontology(tmp_path, [1], [2], [3], [4]), 1, 9, 1)
    later = ontology(tmp_path, [1], [2, f"is_a: {go(1)}", f"alt_id: {go(3)}"], [4, "is_obsolete: true"])
    changes = snapshot_changes(sets, before, after, later)
    first = changes.genes[changes.genes["term_id"] == go(1)].groupby("change")["gene"].agg(set).to_dict()
    assert first == {"gained": {"F"}, "lost": {"B"}, "restructured": {"C", "D"}}
    assert changes.terms["status"].tolist() == ["kept", "kept", "merged", "retired"]


def test_plain_gene_sets_need_no_ontology(data):
    rows = read_annotations(data / "screens" / "kcml_demo_annotations.csv")
    flat = Ontology.flat(rows["term_id"])
    sets = term_sets(clean_annotations(rows, flat, GeneTable()).pairs, flat)
    assert sets.terms["term_id"].tolist() == ["cell cycle checkpoint"]
    assert "APC" in set(sets.genes["gene"])


@pytest.mark.parametrize(
    ("name", "gene", "term"),
    [
        ("goa_human_2025-02.gaf22.gaf", "NUDT4B", "GO:0003723"),
        ("goa_human_head_2017.gaf21.gaf", "DNAJC25-GNG10", "GO:0004871"),
        ("goa_human_headerless.gaf22.gaf", "MAP2K7", "GO:0005634"),
        ("uniprot_human_2019_old-headers.tsv.gz", "CD44", "GO:0016324"),
        ("uniprot_yeast_2026_new-headers.tsv", "STE2", "GO:0000755"),
    ],
)
def test_publishers_own_files(data, name, gene, term):
    rows = read_annotations(data / "format_samples" / name)
    assert ((rows["symbol"] == gene) & (rows["term_id"] == term)).any()
    assert rows["term_id"].str.fullmatch(r"GO:\d{7}").all()


def test_term_sets_equal_goatools(data, tmp_path):
    """On a tenth of the real annotations; the benchmark compares them all."""
    source = data / "snapshots" / "2019-01-14"
    gaf, obo = tmp_path / "a.gaf", tmp_path / "go.obo"
    gaf.write_bytes(
        b"\n".join(gzip.decompress((source / "goa_human.gaf.gz").read_bytes()).splitlines()[:45_000]) + b"\n"
    )
    obo.write_bytes(gzip.decompress((source / "go.obo.gz").read_bytes()))
    ours = our_sets(gaf, obo, 20, 500)
    assert len(ours) > 500
    assert ours == goatools_sets(gaf, obo, 20, 500)
