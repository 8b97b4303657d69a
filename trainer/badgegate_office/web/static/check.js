// The attended checkpoint. A verdict lasts only a few seconds, so that it is never taken for the next card's.
import { ask, each, snapshot, startCamera } from "./common.js";

const SHOWN_MILLISECONDS = 4000, GAP_MILLISECONDS = 120;

each("[data-check]", (part) => {
  const find = (selector) => part.querySelector(selector), [panel, video] = [".verdict", "video"].map(find);
  let shownUntil = 0;

  function show({ reason, settled, hint, holder }) {
    panel.className = `panel verdict ${settled ? (reason === "ok" ? "good" : "bad") : ""}`;
    find("h2").textContent = settled ? (reason === "ok" ? "Genuine, and may pass" : "Refused") : "No verdict yet";
    find("[data-hint]").textContent = hint;
    find("[data-name]").textContent = holder ? [holder.name, holder.role, holder.host && `visiting ${holder.host}`].filter(Boolean).join(", ") : "";
    const portrait = find("img"), address = holder?.name ? `/people/${holder.number}/portrait.jpg` : "";
    if (address && portrait.getAttribute("src") !== address) portrait.src = address;
    portrait.hidden = !address;
  }

  async function judge(picture) {
    const verdict = await ask(`/check?${new URLSearchParams({ door: find("select").value })}`, await picture)
      .then((reply) => reply.json(), (error) => ({ hint: error.message }));
    const anotherCard = verdict.holder && !find("[data-name]").textContent.startsWith(verdict.holder.name);
    if (verdict.settled || anotherCard || Date.now() > shownUntil) show(verdict);
    if (verdict.settled) shownUntil = Date.now() + SHOWN_MILLISECONDS;
  }

  find("[type=file]").addEventListener("change", ({ target }) => {
    shownUntil = 0;
    if (target.files.length) judge(target.files[0]);
  });
  find("[data-camera]").addEventListener("click", async ({ target }) => {
    try {
      await startCamera(video, "environment");
    } catch (error) {
      return show({ hint: `The camera cannot be used: ${error.message}.` });
    }
    for (target.hidden = true; ; await new Promise((resolve) => setTimeout(resolve, GAP_MILLISECONDS))) {
      if (!document.hidden) await judge(snapshot(video));
    }
  });
});
