// The cards, and what keys and clicks do to them. A clip may have several: as a doubtful label, and as a copy.
const byId = (id) => document.getElementById(id);
const allCards = () => [...document.querySelectorAll(".clip")];
const shownCards = () => allCards().filter((card) => !card.closest("[hidden]"));
const clipOf = (card) => clips[card.dataset.row];
const cardsOf = Map.groupBy(allCards(), clipOf);
const counted = (number) => number.toLocaleString("en");
let current;

// Showing

function showName(card) {
  const { name, start, end, label } = clipOf(card);
  const section = start === null && end === null ? "" : `, ${start ?? 0} s to ${end === null ? "its end" : `${end} s`}`;
  const pieces = name.split(/(?<=[/_])/).flatMap((piece) => [piece, document.createElement("wbr")]);
  card.querySelector(".name").replaceChildren(...pieces, section);
  card.querySelector(".given").textContent = label;
  card.setAttribute("aria-label", name + section);
}

// The class that Accept stands for: the one that was chosen, or else the suggestion. A clip of no class has none.
function proposal(card) {
  const { choice, label } = decisionOn(clipOf(card));
  return choice === ACCEPTED ? label : card.dataset.suggested;
}

function showDecision(card) {
  const { choice, label } = decisionOn(clipOf(card));
  // To keep one of two copies says nothing about its label.
  card.dataset.choice = choice === KEPT && card.dataset.kind === "label" ? "" : choice;
  const proposed = proposal(card) || (card.dataset.kind === "label" ? "none of the classes" : "");
  card.querySelector(".proposed").textContent = proposed && ` → ${proposed}`;
  const outcome = { "": `Undecided: stays ${label}`, [ACCEPTED]: `Saved as ${label}`, [LEFT_OUT]: "Left out of the table" };
  card.querySelector(".outcome").textContent = outcome[card.dataset.choice] ?? `Stays ${label}`;
  const pressed = { accept: [ACCEPTED], reject: [REJECTED], keep: [ACCEPTED, REJECTED, KEPT], leave: [LEFT_OUT] };
  for (const button of card.querySelectorAll("[data-action]")) {
    const choices = pressed[button.dataset.action];
    if (choices) button.setAttribute("aria-pressed", choices.includes(choice));
  }
}

// A clip that was decided on another page may have no card on this one.
function addCard(clip) {
  const card = byId("spare").content.firstElementChild.cloneNode(true);
  card.dataset.row = clip.row;
  showName(card);
  cardsOf.set(clip, [card]);
  byId("earlier").hidden = false;
  byId("earlier").querySelector(".cards").append(card);
}

function show(changed, message = "") {
  for (const clip of changed) {
    if (!cardsOf.has(clip) && decisionOn(clip).choice) addCard(clip);
    cardsOf.get(clip)?.forEach(showDecision);
  }
  const choices = [...cardsOf.values()].map((cards) => cards[0].dataset.choice);
  const count = (choice) => choices.filter((one) => one === choice).length;
  const named = [ACCEPTED, REJECTED, ...(count(KEPT) ? [KEPT] : []), LEFT_OUT, ""];
  byId("status").textContent = `${named.map((one) => `${counted(count(one))} ${one || "undecided"}`).join(", ")}.`;
  byId("progress").value = 1 - count("") / Math.max(1, choices.length);
  byId("undo").disabled = !undoSteps.length;
  byId("message").textContent = message;
  byId("unstored").hidden = !refused.size;
  byId("overruled").hidden = !overruledClips().length;
  byId("overruled").querySelector("span").textContent = counted(overruledClips().length);
}

function showAll(message) {
  recall();
  show(clips, message);
}

function filterCards() {
  const [words, onlyOpen] = [byId("filter").value.toLowerCase().split(/\s+/), byId("open").checked];
  const isWanted = (card) => {
    const text = `${card.querySelector("h3").textContent} ${clipOf(card).name}`.toLowerCase();
    return words.every((word) => text.includes(word)) && !(onlyOpen && card.dataset.choice);
  };
  for (const card of allCards()) if (!card.closest(".group")) card.hidden = !isWanted(card);
  for (const group of document.querySelectorAll(".group")) group.hidden = ![...group.children].some(isWanted);
}

// Moving

function moveTo(card) {
  if (!card) return;
  card.closest("[hidden]")?.removeAttribute("hidden");
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play(card.querySelector(".player"));
}

function step(from, by) {
  const cards = shownCards();
  moveTo(cards[cards.indexOf(from) + by]);
}

function isInSight(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return top < innerHeight && bottom > document.querySelector("header").getBoundingClientRect().bottom;
}

// Deciding

function change(changes, card, message) {
  if (changes.length) decide(changes, card);
  show(changes.map(([clip]) => clip), message);
}

const leaving = (card) => [clipOf(card), { choice: LEFT_OUT }];
const keeping = (card) => [clipOf(card), [ACCEPTED, REJECTED].includes(card.dataset.choice) ? {} : { choice: KEPT }];
const keepingOnly = (kept) => [...kept.parentElement.children].map((card) => (card === kept ? keeping : leaving)(card));

// What each of a card's buttons changes.
const CHANGES = {
  accept: (card) => [proposal(card) ? [clipOf(card), { choice: ACCEPTED, label: proposal(card) }] : leaving(card)],
  reject: (card) => [[clipOf(card), { choice: REJECTED }]],
  clear: (card) => [[clipOf(card), { choice: "" }]],
  keep: (card) => [keeping(card)],
  leave: (card) => [leaving(card)],
  only: keepingOnly,
};

function use(button) {
  const card = button.closest(".clip");
  card.focus({ preventScroll: true });
  if (button.dataset.action === "class") openClasses();
  else change(CHANGES[button.dataset.action](card), card);
}

function undo() {
  const undone = undoDecision();
  if (!undone) return;
  show(undone.before.map(([clip]) => clip), "Undone.");
  moveTo(undone.card);
}

function leaveOutUnreadable() {
  const cards = shownCards().filter((card) => card.dataset.kind === "unreadable" && !card.dataset.choice);
  change(cards.map(leaving), cards[0], `Left out: ${counted(cards.length)}.`);
}

function keepFirstCopies() {
  const groups = [...document.querySelectorAll(".group:not([hidden])")].map((group) => [...group.children]);
  const isPlain = (cards) => cards.every((card) => !card.dataset.choice && clipOf(card).label === clipOf(cards[0]).label);
  const firsts = groups.filter(isPlain).map((cards) => cards[0]);
  change(firsts.flatMap(keepingOnly), firsts[0], `Groups decided: ${counted(firsts.length)}.`);
}

function takeGivenDecisions() {
  change(overruledClips().map((clip) => [clip, data.decisions[clip.row]]));
}

// The list of classes

function openClasses() {
  byId("wanted").value = "";
  listClasses();
  byId("classes").showModal();
}

function listClasses() {
  const wanted = byId("wanted").value.trim().toLowerCase();
  const rank = (name) => (name.toLowerCase() === wanted ? 0 : name.toLowerCase().startsWith(wanted) ? 1 : 2);
  const names = data.classes.filter((name) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
  byId("matches").replaceChildren(...names.map((name, place) => new Option(name, name, false, place === 0)));
}

function chooseClass() {
  const [label, clip] = [byId("matches").value, clipOf(current)];
  if (!label) return;
  byId("classes").close();
  change([[clip, { choice: label === clip.label ? REJECTED : ACCEPTED, label }]], current);
}

function pressInClasses(event) {
  const [list, by] = [byId("matches"), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (event.key === "Enter" && event.target.matches("input, select")) chooseClass();
  else if (by) list.selectedIndex = Math.min(Math.max(list.selectedIndex + by, 0), list.length - 1);
  else if (event.key === "Escape") byId("classes").close();
  else return;
  event.preventDefault();
}

// Saving and loading

function save() {
  showAll(`Saved as ${data.fileName}.`);
  // The mark makes a spreadsheet read it as UTF-8.
  const file = new Blob(["\ufeff", correctedTable(byId("folder").value)], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: data.fileName }).click();
}

async function load(file) {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    const { found, unlisted, isMarked, strangers } = readCorrected(text);
    const decided = [...found].filter(([, { choice }]) => choice);
    const replaced = decided.filter(([clip, { choice, label }]) => {
      const own = decisionOn(clip);
      return own.choice && (own.choice !== choice || (choice === ACCEPTED && own.label !== label));
    });
    const annotated = [...found].filter(([, { choice, cells }]) => !choice && Object.keys(cells).length);
    const said = [
      `Decisions loaded from ${file.name}: ${counted(decided.length)}.`,
      replaced.length && `Yours that they replace: ${counted(replaced.length)}.`,
      unlisted && `Clips that it does not list are ${isMarked ? "as they were" : LEFT_OUT}: ${counted(unlisted)}.`,
      strangers && `Decisions on clips that are not here are passed on: ${counted(strangers)}.`,
    ];
    const changes = [...decided, ...annotated.map(([clip, { cells }]) => [clip, { cells }])];
    change(changes, undefined, said.filter(Boolean).join(" "));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is no CSV file in UTF-8" : error.message;
    show([], `${file.name} was not loaded: ${cause}.`);
  }
}

// Keys and clicks

function pressOnCard(key) {
  // Nothing is decided unseen, as after scrolling away with the mouse.
  if (!current || !isInSight(current)) return moveTo(shownCards().find(isInSight) ?? shownCards()[0]);
  if (key === "j" || key === "k") return step(current, key === "j" ? 1 : -1);
  if (key === "p") return togglePlaying(current.querySelector(".player"));
  const button = current.querySelector(`[aria-keyshortcuts~="${key}"]`);
  if (!button) return;
  use(button);
  if (button.dataset.action === "only") step(current.parentElement.lastElementChild, 1);
  else if ("arx".includes(key)) step(current, 1);
}

function press(event) {
  if (byId("classes").open) return pressInClasses(event);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("[type=search], [type=text]")) {
    if (key === "enter") moveTo(shownCards()[0]);
    return;
  }
  const onPage = { s: save, u: undo, f: () => byId("filter").focus() }[key];
  if (!onPage && !/^[jkarxcdp]$/.test(key)) return;
  event.preventDefault();
  if (event.repeat && key !== "j" && key !== "k") return;
  if (onPage) onPage();
  else pressOnCard(key);
}

document.addEventListener("keydown", press);
document.addEventListener("focusin", ({ target }) => {
  if (!target.closest(".clip")) return;
  current?.classList.remove("current");
  current = target.closest(".clip");
  current.classList.add("current");
});
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button) use(button);
});
const CLICKS = {
  save,
  undo,
  load: () => byId("file").click(),
  matches: ({ target }) => target.matches("option") && chooseClass(),
  cancel: () => byId("classes").close(),
  take: takeGivenDecisions,
  firsts: keepFirstCopies,
  broken: leaveOutUnreadable,
};
for (const [id, action] of Object.entries(CLICKS)) byId(id)?.addEventListener("click", action);
for (const id of ["filter", "open"]) byId(id).addEventListener("input", filterCards);
byId("wanted").addEventListener("input", listClasses);
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await load(target.files[0]);
  target.value = "";
});

// Another tab may decide, also while this page waits in the browser's history. A loaded table brings many events at once.
let refreshing;
for (const type of ["storage", "pageshow"]) {
  addEventListener(type, (event) => {
    if (type === "pageshow" && !event.persisted) return;
    clearTimeout(refreshing);
    refreshing = setTimeout(showAll);
  });
}
addEventListener("beforeunload", (event) => refused.size && event.preventDefault());

allCards().forEach(showName);
showAll();
moveTo(allCards().find((card) => !card.dataset.choice));
