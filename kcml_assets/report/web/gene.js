// A gene's page.

async function genePage({ gene }) {
  const [candidates, rankings, [screened], known, calls] = await Promise.all([
    askCandidates({ gene }), ask("rankings"), ask("screened", { gene }), ask("known", { gene }), ask("calls", { gene }),
  ]);
  // As in `kcml gene`: only a term's first ranking that scored the gene speaks, lest one screen outshout the fusion.
  const scored = rankings.filter((row) => row.screen === "all" || screened?.screens.split(", ").includes(row.screen));
  const first = new Set(pluck(firstOfEach(scored, "term_id"), "ranking"));
  const preferred = candidates.filter((row) => first.has(row.ranking));
  const forSource = (source) => {
    const rows = source ? candidates.filter((row) => sourceOf(row) === source) : preferred;
    if (!rows.length) return el("p", "Only less preferred screens or models call it. Choose one above.");
    return table(
      "candidates",
      rows.toSorted((a, b) => b.expected_precision - a.expected_precision || a.rank - b.rank || a.ranking - b.ranking),
      { columns: ["term_name", "expected_precision", "rank", "lookalikes", "screen", "model"], file: `${gene}_predictions` },
    );
  };
  const sources = groups(candidates, sourceOf).map(([source]) => [source, source]).sort();
  const choices = [["", "The preferred one for each term"], ...(sources.length > 1 || candidates.length > preferred.length ? sources : [])];
  const predicted = preferred.length ? `Predicted for ${counted(preferred.length, "term")}` : "Not predicted for any term";
  const lede = screened
    ? `Screened in ${screened.screens}. ${predicted} that it is not annotated to.`
    : !calls.length && "No screen holds this gene, so nothing is predicted for it.";
  const { cut } = ANSWERS.candidates;
  return [
    heading("Gene", gene, lede),
    candidates.length ? card("candidates", switcher("Screen and model", choices, forSource)) : screened && cut && el("p.note", cut),
    await tableCard("confirmed", { gene }),
    await tableCard("off_target", { gene }),
    known.length > 0 && card("known", el("p", known.map(({ term_id, term_name }, i) => [i > 0 && " · ", link({ term: term_id }, term_name)]))),
    calls.length > 0 && card("calls", callsTable(calls, ["gene"]), el("div.beside", groups(calls, (row) => row.experiment).map(([, own]) => sparkler(own)))),
    await tableCard("unpaired", { gene }),
  ];
}
