// Files are sent one by one as they are chosen, so that a form which is shown again has not lost them.
import { ask, each } from "./common.js";

export function upload(form, file, name) {
  return ask(`/uploads?${new URLSearchParams({ batch: form.elements.batch.value, name })}`, file);
}

// Hold the form back until this work is done, and show what goes wrong with it.
export function before(form, status, work) {
  const pending = Promise.resolve(form.pending).then(work).catch((error) => (status.textContent = error.message));
  form.pending = pending.then(() => form.last === pending && (form.pending = null));
  form.last = pending;
}

async function* filesIn(entry) {
  if (entry.isFile) return yield [await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of batch) yield* filesIn(inner);
  }
}

each("[data-upload]", (field) => {
  const [name, chooser] = field.querySelectorAll("input"), status = field.querySelector("[role=status]");
  chooser.addEventListener("change", () => before(name.form, status, async () => {
    await upload(name.form, chooser.files[0], chooser.files[0].name);
    name.value = status.textContent = chooser.files[0].name;
    name.form.dispatchEvent(new Event("input"));
  }));
});

each("[data-drop]", (zone) => {
  const form = zone.closest("form"), status = zone.querySelector("[role=status]"), refused = [];
  let sent = 0;
  const send = (sources) => before(form, status, async () => {
    for (const source of sources) {
      for await (const [file, path] of source) {
        if (file.name.startsWith(".")) continue;
        await upload(form, file, path).then(() => sent++, (error) => refused.push(`${file.name}: ${error.message}`));
        status.textContent = `${sent} ${sent === 1 ? "file has" : "files have"} arrived. ${refused.join(" ")}`;
      }
    }
  });
  zone.addEventListener("change", ({ target }) => send([[...target.files].map((file) => [file, file.webkitRelativePath || file.name])]));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    send([...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean).map(filesIn));
  });
});
