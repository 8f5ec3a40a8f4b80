"use strict";
const dialog = document.querySelector("dialog");
const wrong = document.getElementById("wrong");
const classes = JSON.parse(wrong.dataset.classes);

function showClips(confusion) {
  const { label, guess } = confusion.dataset;
  const { model, name } = confusion.closest("[data-model]").dataset;
  const ofClass = [...wrong.content.querySelectorAll(`[data-class="${label}"]`)];
  const cards = ofClass.filter((card) => card.dataset.guesses.split(" ")[model] === guess);
  document.getElementById("chosen").textContent = `${classes[label]}, taken for ${classes[guess]} by ${name}`;
  document.getElementById("clips").replaceChildren(...cards.map((card) => document.importNode(card, true)));
  dialog.showModal();
  dialog.scrollTop = 0;
  const first = dialog.querySelector("button.player");
  first?.focus();
  play(first);
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isFigure = heading.classList.contains("figure");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !isFigure;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const figure = (row) => Number(text(row).replaceAll(",", ""));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const order = isFigure ? (a, b) => figure(a) - figure(b) : (a, b) => compare(text(a), text(b));
  const rows = [...body.rows].sort((a, b) => (ascending ? order(a, b) : order(b, a)));
  // Emptied first, since moving thousands of rows within their table is slow.
  body.replaceChildren();
  body.append(...rows);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-guess]")) showClips(target.closest("[data-guess]"));
  else if (target.id === "close") dialog.close();
});
dialog.addEventListener("close", stopPlaying);
