// @ts-check
// Keeps the page current. Everything else works without it.

/** @type {EventSource | undefined} */
let source;

function scrollToLatest() {
  if (document.querySelector("main.chat")) scrollTo(0, document.body.scrollHeight);
}

/**
 * Keeps the reader's focus and place.
 * @param {string} id
 * @param {string} html
 */
function replace(id, html) {
  const region = document.getElementById(id);
  const fresh = document.createElement("div");
  fresh.innerHTML = html;
  if (!region || region.innerHTML === fresh.innerHTML) return;
  const controls = () => [...region.querySelectorAll("a, button, input, summary")];
  const focused = controls().find((control) => control === document.activeElement)?.outerHTML;
  const wasAtEnd = innerHeight + scrollY > document.body.scrollHeight - 120;
  region.replaceChildren(...fresh.childNodes);
  const again = controls().find((control) => control.outerHTML === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  if (wasAtEnd) scrollToLatest();
}

/** A hidden tab holds no connection, since a browser allows only six. */
function follow() {
  source?.close();
  const offline = document.getElementById("offline");
  if (document.hidden || !offline) return;
  source = new EventSource(location.pathname + location.search);
  source.onopen = () => (offline.hidden = true);
  source.onerror = () => (offline.hidden = false);
  for (const id of ["live", "result"]) source.addEventListener(id, (event) => replace(id, JSON.parse(event.data)));
}

document.addEventListener("visibilitychange", follow);
// What a form brings is for the next page to show.
document.addEventListener("submit", () => source?.close());
document.addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLTextAreaElement && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form?.requestSubmit();
  }
});
addEventListener("pageshow", follow);
document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
scrollToLatest();
