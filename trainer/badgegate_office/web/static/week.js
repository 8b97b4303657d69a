// A week of half hours to drag over. The text beside it is what counts, and is how a keyboard sets the hours.
import { each } from "./common.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"], SLOTS = 48;
const clock = (slot) => `${String(slot >> 1).padStart(2, "0")}:${slot % 2 ? "30" : "00"}`;
const range = (first, last) => Array.from({ length: Math.abs(last - first) + 1 }, (_, n) => Math.min(first, last) + n);

function daysOf(run) {
  const [first, last = first] = run.split("-").map((word) => DAYS.indexOf(word.trim().slice(0, 3)));
  if (run.trim() === "daily") return range(0, 6);
  return first < 0 || last < 0 ? [] : range(first, last < first ? last + 7 : last);
}

function slotsOf(text) {
  const slots = Array(7 * SLOTS).fill(false);
  for (const [, days, ...times] of text.toLowerCase().matchAll(/([a-z ,-]+?):? +(\d+)[:.](\d\d) *- *(\d+)[:.](\d\d)/g)) {
    const [start, end] = [0, 2].map((at) => Math.round(times[at] * 2 + times[at + 1] / 30));
    for (const day of days.split(",").flatMap(daysOf)) {
      for (let slot = start; slot < Math.min(end < start ? end + SLOTS : end, 2 * SLOTS); slot++) slots[(day * SLOTS + slot) % slots.length] = true;
    }
  }
  return slots;
}

function textOf(slots) {
  const spans = new Map();
  DAYS.forEach((_, day) => {
    const marks = slots.slice(day * SLOTS, (day + 1) * SLOTS).map(Number).join("");
    for (const run of marks.matchAll(/1+/g)) {
      const span = `${clock(run.index)}-${clock(run.index + run[0].length)}`;
      (spans.get(span) ?? spans.set(span, Array(7).fill(0)).get(span))[day] = 1;
    }
  });
  const named = (run) => DAYS[run.index] + (run[0].length > 1 ? `-${DAYS[run.index + run[0].length - 1]}` : "");
  return [...spans].map(([span, days]) => `${[...days.join("").matchAll(/1+/g)].map(named).join(",")} ${span}`).join("; ");
}

function addGrid(part) {
  const input = part.querySelector("input"), grid = part.appendChild(document.createElement("div")), cells = [];
  const add = (tag, properties) => grid.appendChild(Object.assign(document.createElement(tag), properties));
  const paint = () => slotsOf(input.value).forEach((on, at) => cells[at].classList.toggle("on", on));
  Object.assign(grid, { className: "week", ariaHidden: "true" });
  add("span");
  range(0, 7).forEach((third) => add("span", { className: "hour", textContent: 3 * third }));
  for (const day of DAYS) {
    add("span", { textContent: day });
    range(1, SLOTS).forEach(() => cells.push(add("i")));
  }
  grid.addEventListener("pointerdown", (event) => {
    const first = cells.indexOf(event.target), before = slotsOf(input.value);
    if (first < 0 || input.matches(":disabled")) return;
    grid.onpointermove = ({ clientX, clientY }) => {
      const last = cells.indexOf(document.elementFromPoint(clientX, clientY)), slots = [...before];
      if (last < 0) return;
      for (const day of range(Math.floor(first / SLOTS), Math.floor(last / SLOTS))) {
        for (const slot of range(first % SLOTS, last % SLOTS)) slots[day * SLOTS + slot] = !before[first];
      }
      input.value = textOf(slots);
      paint();
    };
    grid.setPointerCapture(event.pointerId);
    grid.onlostpointercapture = () => (grid.onpointermove = null);
    grid.onpointermove(event);
  });
  input.addEventListener("input", paint);
  paint();
}

// A site may have a hundred doors, whose grids are made only once they are looked at.
each("[data-week]", (part) => {
  const folded = part.closest("details:not([open])");
  folded ? folded.addEventListener("toggle", () => addGrid(part), { once: true }) : addGrid(part);
});
