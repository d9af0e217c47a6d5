// The keyboard's short cuts, and copying a command.

const titles = (scope) => [...scope.querySelectorAll(".card h3 a")];

// neighbour is the card that an arrow key leads to.
function neighbour(card, key) {
  const lanes = [...document.querySelectorAll(".lane")].map(titles).filter((lane) => lane.length);
  const title = titles(card)[0];
  const column = lanes.findIndex((lane) => lane.includes(title));
  const row = lanes[column].indexOf(title);
  const beside = (lane) => lane?.[Math.min(row, lane.length - 1)];
  return {
    ArrowUp: lanes[column][row - 1],
    ArrowDown: lanes[column][row + 1],
    ArrowLeft: beside(lanes[column - 1]),
    ArrowRight: beside(lanes[column + 1]),
  }[key];
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const query = document.getElementById("query");
  const card = event.target.closest(".card");
  let next;
  if (event.target === query) next = event.key === "ArrowDown" && titles(document)[0];
  else if (event.key === "/" && !event.target.matches("select")) next = query;
  else if (card) next = neighbour(card, event.key);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

// The clipboard is there only on loopback and HTTPS.
document.documentElement.classList.toggle("copies", Boolean(navigator.clipboard));

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.toggleAttribute("data-keep", true);
  target.textContent = "Copied";
  setTimeout(() => {
    target.removeAttribute("data-keep");
    target.textContent = "Copy";
  }, 1500);
});
