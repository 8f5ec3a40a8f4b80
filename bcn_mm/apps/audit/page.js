"use strict";
// `rows` holds, for each clip, its video's cell, its label, its further cells and its section. Cells are quoted already.
const data = JSON.parse(document.getElementById("data").textContent);
const cards = [...document.querySelectorAll(".clip")];
const storageKey = `bcn_mm audit ${data.digest}`;
const decisions = recall();

function recall() {
  try {
    return JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    return {};
  }
}

function remember() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(decisions));
  } catch {
    // A private window keeps nothing, and the page works without.
  }
}

// Filled when it is first used, since a thousand lists of a thousand classes would make the page slow.
function fillClasses(list) {
  if (list.length > 1) return;
  const chosen = list.value;
  list.replaceChildren(...data.classes.map((name, label) => new Option(name, label)));
  list.value = chosen;
}

function show(card) {
  const decision = decisions[card.dataset.row];
  const list = card.querySelector("select");
  const label = String(decision?.label ?? card.dataset.suggested);
  card.dataset.choice = decision?.choice ?? "";
  for (const button of card.querySelectorAll("input")) button.checked = button.value === card.dataset.choice;
  if (list.value !== label) fillClasses(list);
  list.value = label;
}

function showCounts(ending = "") {
  const count = (choice) => cards.filter((card) => card.dataset.choice === choice).length;
  document.getElementById("status").textContent =
    `${count("accept")} accepted, ${count("reject")} rejected, ${count("remove")} left out, ${count("")} undecided.${ending}`;
}

function decide(card, choice) {
  if (choice) decisions[card.dataset.row] = { choice, label: Number(card.querySelector("select").value) };
  else delete decisions[card.dataset.row];
  remember();
  show(card);
  showCounts();
}

function correctedTable() {
  const shown = new Set(cards.map((card) => Number(card.dataset.row)));
  // A clip that was listed under two classes may now stand twice under one, which the reader would refuse.
  const lines = new Map();
  data.rows.forEach(([video, given, rest, section], row) => {
    const decision = shown.has(row) ? decisions[row] : undefined;
    if (decision?.choice === "remove") return;
    const query = data.classCells[decision?.choice === "accept" ? decision.label : given];
    const clip = [video, query, section].join();
    if (!lines.has(clip)) lines.set(clip, [video, query, rest].join());
  });
  return [data.header, ...lines.values(), ""].join("\n");
}

function save() {
  const link = document.createElement("a");
  // The mark makes a spreadsheet read it as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", correctedTable()], { type: "text/csv" }));
  link.download = data.fileName;
  link.click();
  showCounts(` Saved as ${data.fileName}.`);
}

function moveTo(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  // In a list, letters find a class.
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const key = event.key.toLowerCase();
  const place = cards.indexOf(event.target.closest(".clip"));
  const choice = { a: "accept", r: "reject", x: "remove", u: "" }[key];
  if (key === "s") save();
  else if (key === "j") moveTo(cards[place + 1]);
  else if (key === "k") moveTo(cards[Math.max(place - 1, 0)]);
  else if (choice === undefined) return;
  else if (place < 0) moveTo(cards[0]);
  else {
    decide(cards[place], choice);
    if (choice) moveTo(cards[place + 1]);
  }
  event.preventDefault();
});

for (const card of cards) {
  const list = card.querySelector("select");
  for (const use of ["focus", "pointerdown"]) list.addEventListener(use, () => fillClasses(list));
  card.addEventListener("change", (event) => decide(card, event.target === list ? "accept" : event.target.value));
  show(card);
}
document.getElementById("save").addEventListener("click", save);
showCounts();
moveTo(cards.find((card) => !card.dataset.choice));
