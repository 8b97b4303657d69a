// What every form does: it asks before a grave step, waits for its files, and is not sent twice.
import { each } from "./common.js";

const BUSY_MILLISECONDS = 3000;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.pending) {
    event.preventDefault();
    await form.pending;
    setTimeout(() => form.requestSubmit(event.submitter));
  } else if (form.ariaBusy === "true" || (form.dataset.ask && !confirm(form.dataset.ask))) {
    event.preventDefault();
  } else {
    form.ariaBusy = "true";
    setTimeout(() => (form.ariaBusy = null), BUSY_MILLISECONDS); // A download leaves the page where it is.
  }
});

function choose(select, value) {
  if ([...select.options].some((option) => option.value === value)) select.value = value;
}

each("[data-remember]", (select) => {
  choose(select, localStorage.getItem(select.dataset.remember));
  select.addEventListener("change", () => localStorage.setItem(select.dataset.remember, select.value));
});
each("[data-own-zone]", (select) => choose(select, Intl.DateTimeFormat().resolvedOptions().timeZone));
