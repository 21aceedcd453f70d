// Gene sets in patients: a set's own page, and the same evidence on its term's.

async function setPage({ set: gene_set }) {
  const [{ term_id }] = await ask("patients", { gene_set });
  const [term] = term_id === null ? [] : await ask("terms", { term_id });
  return [
    heading("Gene set in patients", gene_set, term && ["From the term ", link({ term: term_id }, term.term_name), "."]),
    await cohortCards({ gene_set }),
    await tableCard("correlations", { gene_set }),
  ];
}

/** The curves start with the set that `ranking` predicted, if it was tested. */
async function cohortCards(wanted, ranking) {
  const sets = await ask("patients", wanted);
  const isOwn = (set) => Boolean(ranking) && set.gene_set.endsWith(` ${ranking.screen}/${ranking.model}`);
  const curves = await Promise.all(
    sets.toSorted((a, b) => isOwn(b) - isOwn(a)).map(({ cohort, gene_set }) => ask("survival", { gene_set, cohort })),
  );
  const drawn = curves.filter((points) => points.length);
  const choices = drawn.map(([{ cohort, gene_set }], i) => [String(i), `${gene_set}, in ${cohort}`]);
  return [
    sets.length > 0 && card("patients", table("patients", sets)),
    drawn.length > 0 && card("survival", switcher("Gene set", choices, (i) => kaplanMeier(drawn[i]))),
  ];
}

function kaplanMeier(points) {
  const traces = groups(points, (row) => row.state).flatMap(([state, rows]) => {
    const [color, name] = state === "high" ? [RED, "High expression"] : [BLUE, "Low expression"];
    return band(rows, "follow_up", ["survival", "ci_low", "ci_high"], { color, shape: "hv" }, name);
  });
  return plot(traces, { xaxis: titled("Follow-up"), yaxis: titled("Survival", { range: [0, 1.02] }) });
}
