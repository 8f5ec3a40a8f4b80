// Decisions belong to clips, not to rows or runs. Each is stored by itself, under its clip's content, section and label,
// so that any page that shows the clip finds it, and no tab can overwrite what another has decided on other clips.
const data = JSON.parse(document.getElementById("data").textContent);
const [ACCEPTED, REJECTED, KEPT, LEFT_OUT] = data.choices;
const STORED_AS = "bcn_mm.decision.1 ";

const clips = data.clips.map(([name, start, end, label], row) => {
  return { row, name, start, end, label, key: STORED_AS + data.keys[row], cells: data.cells[row] };
});
// Copies of one file under one label are told apart by their names. Any other clip may be renamed.
for (const alike of Map.groupBy(clips, (clip) => clip.key).values()) {
  for (const clip of alike) clip.hasTwin = alike.length > 1;
}

let stored = new Map();
const refused = new Map(); // what the browser would not store, and so lasts only as long as this page
const undoSteps = [];

function recall() {
  stored = new Map();
  try {
    for (const [key, text] of Object.entries(localStorage)) {
      if (key.startsWith(STORED_AS)) stored.set(key, JSON.parse(text));
    }
  } catch {
    // Storage is switched off. The first decision says so.
  }
  for (const [key, decision] of refused) stored.set(key, decision);
}

function store(key, decision) {
  stored.set(key, decision);
  try {
    if (decision) localStorage.setItem(key, JSON.stringify(decision));
    else localStorage.removeItem(key);
    refused.delete(key);
  } catch {
    refused.set(key, decision);
  }
}

const namedKey = (clip) => `${clip.key} ${clip.name}`;

function madeHere(clip) {
  const byContent = stored.get(clip.key);
  return stored.get(namedKey(clip)) ?? (!clip.hasTwin || byContent?.name === clip.name ? byContent : undefined);
}

function remember(clip, decision) {
  store(namedKey(clip), clip.hasTwin ? decision : undefined);
  if (!clip.hasTwin) store(clip.key, decision);
}

// What was decided in this browser comes before what `audit --decisions` put into the page.
function decisionOn(clip) {
  const [given, own] = [data.decisions[clip.row], madeHere(clip)];
  const { choice = "", label } = { ...given, ...own };
  return { choice, label: choice === ACCEPTED ? label : clip.label, cells: { ...given?.cells, ...own?.cells } };
}

function overruledClips() {
  const differs = (given, now) => given.choice !== now.choice || (now.choice === ACCEPTED && given.label !== now.label);
  const given = Object.entries(data.decisions).filter(([, decision]) => decision.choice);
  return given.filter(([row, decision]) => differs(decision, decisionOn(clips[row]))).map(([row]) => clips[row]);
}

// `changes` pairs clips with their new decisions. They are undone together, which leads back to `card`.
function decide(changes, card) {
  undoSteps.push({ card, before: changes.map(([clip]) => [clip, madeHere(clip)]) });
  for (const [clip, change] of changes) remember(clip, { ...madeHere(clip), ...change, name: clip.name });
}

function undoDecision() {
  const step = undoSteps.pop();
  for (const [clip, decision] of step?.before.toReversed() ?? []) remember(clip, decision);
  return step;
}
