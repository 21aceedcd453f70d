// A term's page, for one of its rankings: the one in the address, or else the first.

const ASPECTS = { BP: "Biological process", MF: "Molecular function", CC: "Cellular component" };

async function termPage({ term: term_id, screen, model }) {
  const [[term], rankings] = await Promise.all([ask("terms", { term_id }), ask("rankings", { term_id })]);
  const chosen = rankings.find((row) => row.screen === screen && row.model === model) ?? rankings[0];
  const kicker = [term_id, ASPECTS[term.aspect], counted(term.n_genes, "annotated gene")].filter(Boolean).join(" · ");
  const choices = rankings.map((row, i) => [String(i), `${sourceOf(row)}${row.classifiable ? "" : " (not classifiable)"}`]);
  const choose = (i) => location.assign(address({ term: term_id, screen: rankings[i].screen, model: rankings[i].model }));
  const ofRanking = (name) => chosen && tableCard(name, { ranking: chosen.ranking });
  const cards = await Promise.all([
    chosen?.classifiable && candidatesCard(chosen),
    chosen && classifierCard(chosen, rankings),
    chosen && signatureCard(chosen),
    ...["fusion", "networks", "pathways"].map(ofRanking),
    cohortCards({ term_id }, chosen),
    tableCard("confirmed", { term_id }, { hide: ["term_name"] }),
    ofRanking("later"),
    chosen && tableCard("off_target", { ranking: chosen.ranking }, { columns: ["rank", "gene"] }),
    tableCard("skipped", { term_id }),
    knownCard(term_id),
  ]);
  return [
    heading(kicker, term.term_name, verdict(chosen)),
    term.includes && el("p.note", `Includes: ${term.includes}`),
    rankings.length > 1 && menu("Screen and model", choices, String(rankings.indexOf(chosen)), choose),
    cards,
  ];
}

function verdict(chosen) {
  if (!chosen) return "No classifier has been trained for this term.";
  const [screen, auroc] = [chosen.screen === "all" ? "the fused screens" : chosen.screen, chosen.test_auroc.toFixed(3)];
  if (!chosen.classifiable) return `The ${chosen.model} model cannot classify this term in ${screen} (AUROC ${auroc}), so it has no candidates.`;
  const expected = chosen.top_20_precision !== null && ` Its top ${chosen.n_top} have an expected precision of ${formatted("precision", chosen.top_20_precision)}.`;
  return [`The ${chosen.model} model classifies this term in ${screen}, with an AUROC of ${auroc}.`, expected];
}

async function candidatesCard({ ranking, term_id, screen, model }) {
  const rows = (await askCandidates({ ranking })).sort((a, b) => a.rank - b.rank);
  const options = { columns: ["rank", "gene", "expected_precision", "lookalikes"], file: `${term_id}_${screen}_${model}` };
  if (!rows.length) return card("candidates", el("p", "It has no new candidates."));
  return card("candidates", el("div.beside.uneven", table("candidates", rows, options), precisionByRank(rows)));
}

function precisionByRank(rows) {
  const traces = band(rows, "rank", ["expected_precision", ...INTERVALS.expected_precision], { color: BLUE });
  const ranks = { type: "log", tickvals: [1, 3, 10, 30, 100, 300, 1000, 3000, 10000] };
  return plot(traces, {
    height: 360, showlegend: false,
    xaxis: titled("Rank", ranks), yaxis: titled("Expected precision", { rangemode: "tozero", tickformat: "~%" }),
  });
}

async function classifierCard(chosen, rankings) {
  const curves = await Promise.all(rankings.map(({ ranking }) => ask("curves", { ranking })));
  const lines = (x, y, start, end) =>
    rankings
      .map((row, i) => {
        const points = [...start, ...curves[i], ...end];
        const line = row === chosen ? { color: BLUE, width: 3 } : { color: GREY, width: 1 };
        return { name: sourceOf(row), mode: "lines", line, zorder: line.width, showlegend: row === chosen, x: pluck(points, x), y: pluck(points, y) };
      });
  const unit = { range: [-0.01, 1.01] };
  const roc = plot(lines("fpr", "recall", [{ fpr: 0, recall: 0 }], [{ fpr: 1, recall: 1 }]), {
    showlegend: true, xaxis: titled("False-positive rate", unit), yaxis: titled("Recall", unit),
    shapes: [{ ...rule({ x: 0 }), x1: 1, yref: "y" }],
  });
  const precision = plot(lines("recall", "precision", [], []), {
    showlegend: true, xaxis: titled("Recall", unit), yaxis: titled("Precision", { rangemode: "tozero" }),
    shapes: [rule({ y: chosen.prevalence })],
  });
  const columns = ["screen", "model", "snapshot", "classifiable", "test_auroc", "lift", "q_value", "top_20_precision"];
  const { title, note } = ANSWERS.curves;
  return card(
    "rankings",
    table("rankings", rankings, { columns }),
    el("h3", title), el("p.note", note, rankings.length > 1 && " The grey ones are the other screens and models."),
    el("div.beside", roc, precision),
  );
}

async function signatureCard({ ranking }) {
  const rows = await ask("signature", { ranking });
  const measured = rows.filter((row) => row.effect !== null).slice(0, 15);
  const several = distinct(rows, "screen").length > 1;
  const names = measured.map((row) => plain(several ? `${row.screen}: ${row.feature}` : row.feature));
  const bars = (column, name, color) => ({
    name, type: "bar", orientation: "h", marker: { color }, x: pluck(measured, column), y: names,
  });
  const layout = { height: 100 + 26 * names.length, xaxis: titled("Effect, in standard deviations"), yaxis: categories(names) };
  const chart = measured.length > 0 && plot([bars("effect", "Called genes", BLUE), bars("known_effect", "Known genes", ORANGE)], layout);
  return rows.length > 0 && card("signature", chart, table("signature", rows));
}

async function knownCard(term_id) {
  const genes = distinct(await ask("known", { term_id }), "gene");
  const links = commas(genes.map((gene) => link({ gene }, gene)));
  return genes.length > 0 && card("known", folded(counted(genes.length, "gene"), el("p", links)));
}
