// Keeping parts of a page fresh, by fetching the page again and swapping them in.
import { each, settled } from "./common.js";

const POLL_MILLISECONDS = 400, QUIET_MILLISECONDS = 10000, LEAST_GAP_MILLISECONDS = 150;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
// After a form has been refused, the address is the form's and not the page's.
const own = document.querySelector("[role=alert]") ? null : location.href;

async function swap(selector, address = own) {
  const reply = await fetch(address, { headers: { Accept: "text/html" } });
  if (reply.redirected) return location.reload();
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  each(selector, (part) => {
    const successor = fresh.getElementById(part.id);
    if (successor && (successor.innerHTML !== part.innerHTML || "poll" in part.dataset)) part.replaceWith(successor);
  });
}

function follow() {
  let source, stale = false, fetching = false;
  const warning = Object.assign(document.createElement("p"), { className: "note bad", hidden: true });
  warning.textContent = "The service does not answer, so this page may be out of date.";
  document.querySelector(".heading").after(warning);
  async function refresh() {
    stale = true;
    while (stale && !fetching) {
      [stale, fetching] = [false, true];
      warning.hidden = await swap("[data-live]").then(() => true, () => false);
      await pause(LEAST_GAP_MILLISECONDS);
      fetching = false;
    }
  }
  // Browsers allow few connections to one host, so a hidden tab gives up its own.
  function listen() {
    source?.close();
    if (document.hidden) return;
    source = Object.assign(new EventSource("/changes"), { onmessage: refresh, onopen: refresh });
  }
  document.addEventListener("stale", refresh);
  document.addEventListener("visibilitychange", listen);
  setInterval(() => document.hidden || refresh(), QUIET_MILLISECONDS);
  listen();
}

async function poll() {
  while (document.querySelector("[data-poll]")) {
    await pause(POLL_MILLISECONDS);
    await swap("[data-poll]").catch(() => {});
  }
}

each("[data-search]", (form) => {
  form.addEventListener("input", settled(async () => {
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
    await swap("#found", location.href);
  }, 150));
});
if (own && document.querySelector("[data-live]")) follow();
poll();
