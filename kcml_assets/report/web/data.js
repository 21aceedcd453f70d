// Reading the answers that pack.py wrote. A blob is inflated when a question first touches it.

const STUDY = JSON.parse(document.getElementById("study").textContent);
const ANSWERS = STUDY.answers;

function remembered(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

function inflate(id) {
  const text = atob(document.getElementById(`blob${id}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

const valuesIn = remembered((id) => inflate(id).json());
const bytesIn = remembered(async (id) => new Uint8Array(await inflate(id).arrayBuffer()));

/** A column of a block, as a function from a row's number to its value. */
async function column(block, name) {
  const [valuesId, bytesId] = block.columns[name];
  const [values, bytes] = await Promise.all([valuesIn(valuesId), bytesIn(bytesId)]);
  return (row) => {
    let code = 0;
    for (let at = row, shift = 0; at < bytes.length; at += block.size, shift += 8) code |= bytes[at] << shift;
    return values[code];
  };
}

async function rowsOfBlock(block, names, wanted) {
  let places = null;
  for (const [name, value] of Object.entries(wanted)) {
    if (!(await valuesIn(block.columns[name][0])).includes(value)) return [];
    const at = await column(block, name);
    const kept = [];
    for (let i = 0; i < (places ? places.length : block.size); i++) {
      const row = places ? places[i] : i;
      if (at(row) === value) kept.push(row);
    }
    places = kept;
  }
  const columns = await Promise.all(names.map((name) => column(block, name)));
  return (places ?? [...Array(block.size).keys()]).map((row) => {
    const made = {};
    names.forEach((name, i) => (made[name] = columns[i](row)));
    return made;
  });
}

/** An answer's rows that have the wanted values, such as {gene: "TP53"}. */
async function ask(name, wanted = {}) {
  const { blocks, columns } = ANSWERS[name];
  return (await Promise.all(blocks.map((block) => rowsOfBlock(block, columns, wanted)))).flat();
}

function sizeOf(name) {
  return sum(ANSWERS[name].blocks.map((block) => block.size));
}

/** Candidates, each with its ranking's term, screen and model, which are packed only once. */
async function askCandidates(wanted) {
  const [candidates, rankings] = await Promise.all([ask("candidates", wanted), ask("rankings")]);
  return candidates.map((row) => {
    const { term_id, term_name, screen, model, snapshot } = rankings[row.ranking - 1];
    return { ...row, term_id, term_name, screen, model, snapshot };
  });
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const pluck = (rows, name) => rows.map((row) => row[name]);
const distinct = (rows, name) => [...new Set(pluck(rows, name))];

/** [key, rows] pairs, in the order in which the keys first come. */
function groups(rows, keyOf) {
  const found = new Map();
  for (const row of rows) (found.get(keyOf(row)) ?? found.set(keyOf(row), []).get(keyOf(row))).push(row);
  return [...found];
}

const firstOfEach = (rows, name) => groups(rows, (row) => row[name]).map(([, group]) => group[0]);
