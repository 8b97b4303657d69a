// Ticks in a roll call are stored at once, so that several people can count together.
import { ask, each } from "./common.js";

document.addEventListener("change", async ({ target }) => {
  if (!target.closest("[data-roll]")) return;
  // A tick that cannot be stored stays on this page, since the network may be the first thing that a fire takes.
  await ask(`/inside/${target.value}`, new URLSearchParams({ counted: target.checked ? "1" : "" })).catch(() => {});
  document.dispatchEvent(new Event("stale"));
});
each("[data-print]", (button) => button.addEventListener("click", () => print()));
