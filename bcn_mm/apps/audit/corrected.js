// Writes the corrected table, and reads an earlier one. corrected.py describes it, and reads it by the same rules.
const [DECISION, OLD_LABEL, UNLISTED, CLIPS_FOLDER] = data.marks;
const FORMULA = /^'*[=+\-@\t\r]/;
const NUMBER = /^[+-]?\d+([.,]\d+)?(e[+-]?\d+)?$/i;
const SEPARATORS = [",", ";", "\t"];

// Entries of clips that this page does not have, which are passed on.
const elsewhere = new Map(data.elsewhere.map((entry) => [placeOf(...entry), entry]));

function placeOf(name, start, end) {
  return JSON.stringify([name.normalize(), start?.toFixed(3), end?.toFixed(3)]);
}

// A spreadsheet is to take no text for a formula.
function quoted(text) {
  const guarded = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return guarded && `"${guarded.replaceAll('"', '""')}"`;
}

function unguarded(cell) {
  return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
}

function correctedTable(typedFolder) {
  const folder = typedFolder.trim().replaceAll("\\", "/").replace(/([^/])$/, "$1/");
  const [listed, unlisted] = [new Map(), [...elsewhere.values()]];
  for (const clip of clips) {
    const decision = decisionOn(clip);
    // A clip that was listed under two classes may now stand twice under one, which the reader would refuse.
    const place = placeOf(clip.name, clip.start, clip.end) + decision.label;
    if (decision.choice !== LEFT_OUT && !listed.has(place)) listed.set(place, { clip, ...decision, others: [] });
    else unlisted.push([folder + clip.name, clip.start, clip.end, decision.label, clip.label, decision.choice]);
  }
  const rows = [...listed.values()];
  unlisted.forEach((entry, number) => rows[number % rows.length]?.others.push(entry));
  const added = [...new Set(rows.flatMap((row) => Object.keys(row.cells)))].filter(isAdded);
  const lines = rows.map(({ clip, label, choice, cells, others }) => [
    ...[folder + clip.name, label, ...clip.cells, ...added.map((name) => cells[name] ?? "")],
    ...[choice, clip.label, others.length ? JSON.stringify(others) : "", folder],
  ]);
  const header = ["video", "query", ...data.columns, ...added, ...data.marks];
  return [header, ...lines].map((cells) => `${cells.map(quoted).join(",")}\n`).join("");
}

function isAdded(heading) {
  const known = ["", "video", "query", ...data.columns, ...data.marks];
  return !known.some((name) => name.toLowerCase() === heading.toLowerCase());
}

// The decisions that the table holds on this page's clips, and what else is worth saying. It throws if it is no such table.
function readCorrected(text) {
  const { rows, isMarked } = parsedTable(text);
  const byPlace = Map.groupBy(clips, (clip) => placeOf(clip.name, clip.start, clip.end));
  const [found, strangers] = [new Map(), []];
  for (const { entry, cells } of rows.flatMap(entriesOf)) {
    const [, , , label, , choice] = entry;
    const clip = findClip(entry, byPlace);
    if (clip) found.set(clip, { choice: choiceOf(entry, clip), label, cells });
    else if (choice) strangers.push(entry);
  }
  if (!found.size) throw new Error("it lists none of these clips");
  const unlisted = clips.filter((clip) => !found.has(clip));
  if (!isMarked) for (const clip of unlisted) found.set(clip, { choice: LEFT_OUT, label: clip.label, cells: {} });
  for (const entry of strangers) elsewhere.set(placeOf(...entry), entry);
  return { found, unlisted: unlisted.length, isMarked, strangers: strangers.length };
}

function findClip([video, start, end, label, oldLabel], byPlace) {
  const parts = video.split("/");
  const endings = parts.map((_, cut) => byPlace.get(placeOf(parts.slice(cut).join("/"), start, end)));
  const named = endings.find(Boolean) ?? [];
  return named.length > 1 ? named.find((clip) => clip.label === (oldLabel || label)) : named[0];
}

function choiceOf([, , , label, oldLabel, choice], clip) {
  if (choice === LEFT_OUT) return LEFT_OUT;
  const isJudged = choice === ACCEPTED || choice === REJECTED;
  if (label !== clip.label && (isJudged || label !== oldLabel)) return ACCEPTED;
  return isJudged ? REJECTED : choice;
}

function entriesOf({ number, cell, added }) {
  const fault = (cause) => new Error(`in row ${number}, ${cause}`);
  const [start, end] = ["start", "end"].map((name) => (cell(name) ? Number(cell(name).replace(",", ".")) : null));
  if (!cell("video") || !cell("query")) throw fault("there is no video or no query");
  if (Number.isNaN(start) || Number.isNaN(end)) throw fault("start or end is no number of seconds");
  const own = [cell("video").replaceAll("\\", "/"), start, end, cell("query"), cell(OLD_LABEL), cell(DECISION).toLowerCase()];
  const others = parsedEntries(cell(UNLISTED) || "[]");
  if (!others) throw fault(`${UNLISTED} is not as the page wrote it`);
  const strange = [own, ...others].map((entry) => entry[5]).find((choice) => choice && !data.choices.includes(choice));
  if (strange) throw fault(`${DECISION} is "${strange}", not ${data.choices.join(", ")} or empty`);
  return [{ entry: own, cells: added }, ...others.map((entry) => ({ entry, cells: {} }))];
}

function parsedEntries(text) {
  const isEntry = ([video, start, end, ...words]) =>
    words.length === 3 && [video, ...words].every((word) => typeof word === "string") &&
    [start, end].every((time) => time === null || typeof time === "number");
  try {
    const entries = JSON.parse(text);
    return entries.every(isEntry) ? entries : null;
  } catch {
    return null;
  }
}

// As the page saves it, or as a spreadsheet saves that again.
function parsedTable(text) {
  const namesOf = (cells) => cells.map((cell) => cell.trim().toLowerCase());
  const isHeader = (cells) => ["video", "query"].every((name) => namesOf(cells).includes(name));
  const separator = SEPARATORS.find((one) => isHeader(splitRows(text, one).next().value ?? []));
  if (!separator) throw new Error("its first row does not name the columns video and query");
  const [headings, ...lines] = splitRows(text, separator);
  const names = namesOf(headings);
  const added = headings.map((heading, place) => [heading.trim(), place]).filter(([heading]) => isAdded(heading));
  const rows = lines.flatMap((cells, place) => {
    if (!cells.join("").trim() || isHeader(cells)) return [];
    if (cells.length < names.findLastIndex(Boolean) + 1 || cells.slice(names.length).join("").trim()) {
      throw new Error(`row ${place + 2} has ${cells.length} cells, but the header has ${names.length}`);
    }
    const filled = added.map(([heading, column]) => [heading, cells[column]]).filter(([, cell]) => cell);
    return [{ number: place + 2, cell: (name) => cells[names.indexOf(name)]?.trim() ?? "", added: Object.fromEntries(filled) }];
  });
  return { rows, isMarked: names.includes(DECISION) };
}

function* splitRows(text, separator) {
  const cell = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)" *|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "y");
  while (cell.lastIndex < text.length) {
    const cells = [];
    for (let ending = separator; ending === separator; ) {
      const [, inQuotes, bare, after] = cell.exec(text);
      cells.push(unguarded(inQuotes?.replaceAll('""', '"') ?? bare));
      ending = after;
    }
    yield cells;
  }
}
