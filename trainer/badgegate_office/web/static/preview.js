// The card that a form would give, drawn again as the form changes.
import { ask, each, settled } from "./common.js";

each("[data-preview]", (figure) => {
  const form = figure.closest("form"), [image, caption] = figure.children;
  const redraw = settled(async () => {
    const fields = new URLSearchParams(new FormData(form));
    fields.delete("unlock");
    try {
      const picture = await (await ask(figure.dataset.preview, fields)).blob();
      URL.revokeObjectURL(image.src);
      [image.src, image.hidden] = [URL.createObjectURL(picture), false];
      caption.textContent = "This is a preview, and its code opens nothing.";
    } catch (error) {
      [image.hidden, caption.textContent] = [true, error.message];
    }
  }, 250);
  form.addEventListener("input", redraw);
  redraw();
});
