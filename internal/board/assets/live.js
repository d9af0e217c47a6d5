// Keeps a page current. The server only says that something changed; the page
// then fetches itself and patches what differs, so focus, scroll, typing and
// open details all stay as they are.

const link = document.getElementById("link");
const still = matchMedia("(prefers-reduced-motion: reduce)");

// The elements that had an id before the patch began, wherever they are now.
let known;

function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-keep") || node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const children = [...fresh.childNodes].map((child) => [child, child.id && known.get(child.id)]);
  // What leaves goes first, so that what stays need not be moved.
  for (const child of [...node.children]) {
    if (child.id && !wanted.has(child.id)) child.remove();
  }
  let at = node.firstChild;
  for (let [child, match] of children) {
    if (!child.id && at && !at.id && at.nodeName === child.nodeName) match = at;
    if (!match || match.nodeName !== child.nodeName) {
      match = document.importNode(child);
    }
    if (match === at) at = at.nextSibling;
    else node.insertBefore(match, at);
    patch(match, child);
  }
  while (at) {
    const spare = at;
    at = at.nextSibling;
    spare.remove();
  }
}

function show(page) {
  const focused = document.activeElement;
  const cards = still.matches ? [] : [...document.querySelectorAll(".lanes:not(.alone) .card")];
  const before = cards.map((card) => card.getBoundingClientRect());
  known = new Map([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
  patch(document.body, page.body);
  patch(document.querySelector("link[rel=icon]"), page.querySelector("link[rel=icon]"));
  document.title = page.title;
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  cards.map((card) => card.getBoundingClientRect()).forEach((after, i) => {
    const x = before[i].left - after.left;
    const y = before[i].top - after.top;
    if (cards[i].isConnected && (x || y)) {
      cards[i].animate({ translate: [`${x}px ${y}px`, "0 0"] }, { duration: x ? 600 : 250, easing: "cubic-bezier(.2,.8,.2,1)" });
    }
  });
}

function connected(is) {
  const state = is ? "live" : "lost";
  if (link.className === state) return;
  link.className = state;
  link.textContent = is ? "Live" : "Connection lost. Trying again…";
}

// broken means that the stream has failed, and said nothing since.
let broken = false;
let fetching = false;
let stale = false;

async function refresh() {
  stale = true;
  if (fetching) return;
  fetching = true;
  try {
    while (stale) {
      stale = false;
      const address = location.href;
      const response = await fetch(address, { signal: AbortSignal.timeout(15_000) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      // A proxy's error, or a request to sign in, is no page of the board's.
      if (!page.body.hasAttribute("data-live")) throw new Error(response.statusText);
      if (address === location.href) show(page);
      else stale = true;
      connected(!broken);
    }
  } catch {
    connected(false);
  }
  fetching = false;
}

let stream;

// A browser allows few connections to one server, so a hidden tab gives its up.
function listen() {
  stream?.close();
  if (document.hidden) {
    broken = false;
    return;
  }
  const own = (stream = new EventSource("/events"));
  own.onmessage = () => {
    broken = false;
    refresh();
  };
  own.onerror = () => {
    broken = true;
    connected(false);
    if (own.readyState === EventSource.CLOSED) setTimeout(() => own === stream && listen(), 5000);
  };
}

function filter(event) {
  if (event.target.closest("#filter") === null) return;
  if (event.type === "submit") event.preventDefault();
  const query = new URLSearchParams([...new FormData(document.getElementById("filter"))].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `/?${query}` : "/");
  refresh();
}

if (document.body.hasAttribute("data-live")) {
  document.documentElement.classList.add("scripted");
  document.addEventListener("input", filter);
  document.addEventListener("submit", filter);
  document.addEventListener("visibilitychange", listen);
  // This keeps a hidden tab's lamp true, and notices a stream that died silently.
  setInterval(refresh, 30_000);
  listen();
}
