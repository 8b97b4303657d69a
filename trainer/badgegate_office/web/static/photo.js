// A photo from a file or the camera, with a frame that can be dragged. The frame is in the photo's own pixels.
import { ask, each, snapshot, startCamera, stopCamera } from "./common.js";
import { before, upload } from "./uploads.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

each("[data-photo]", (part) => {
  const form = part.form, { photo, frame, batch } = form.elements, find = (selector) => part.querySelector(selector);
  const [canvas, video, size, shutter, status] = ["canvas", "video", "[type=range]", "[data-camera]", "[role=status]"].map(find);
  let picture, fullWidth, x, y, width, tilt;

  function draw() {
    const pen = canvas.getContext("2d"), scale = picture.width / fullWidth, box = [-width / 2, -width * 0.625, width, width * 1.25];
    [canvas.width, canvas.height] = [picture.width, picture.height];
    pen.drawImage(picture, 0, 0);
    pen.rect(0, 0, canvas.width, canvas.height);
    pen.scale(scale, scale);
    pen.translate(x + width / 2, y + width * 0.625);
    pen.rotate((tilt * Math.PI) / 180);
    pen.rect(...box);
    Object.assign(pen, { fillStyle: "#0008", strokeStyle: "#fff", lineWidth: fullWidth / 250 });
    pen.fill("evenodd");
    pen.strokeRect(...box);
  }

  function move(across, down, growth = 0) {
    [x, y, width] = [x + across - growth / 2, y + down - growth * 0.625, width + growth];
    frame.value = [x, y, width, tilt].map((number) => number.toFixed(1)).join(" ");
    draw();
    form.dispatchEvent(new Event("input"));
  }

  async function show() {
    const reply = await ask(`/photo.jpg?${new URLSearchParams({ batch: batch.value, photo: photo.value })}`);
    const [full, , ...proposed] = reply.headers.get("X-Frame").split(" ").map(Number);
    [x, y, width, tilt] = frame.value ? frame.value.split(" ").map(Number) : proposed;
    [picture, fullWidth, size.value] = [await createImageBitmap(await reply.blob()), full, width / full];
    [find("[data-crop]").hidden, status.textContent] = [false, "Drag the frame if it is not on the face."];
    draw();
  }

  const take = (file) => before(form, status, async () => {
    [status.textContent, photo.value, frame.value, find("[data-crop]").hidden] = ["Sending the photo.", "", "", true];
    await upload(form, await file, "photo");
    photo.value = "photo";
    form.dispatchEvent(new Event("input"));
    await show();
  });

  find("[type=file]").addEventListener("change", ({ target }) => target.files.length && take(target.files[0]));
  shutter.addEventListener("click", async () => {
    if (video.srcObject) {
      take(snapshot(video));
      stopCamera(video);
    } else {
      find("[data-crop]").hidden = true;
      await startCamera(video, "user").catch((error) => (status.textContent = `The camera cannot be used: ${error.message}.`));
    }
    shutter.textContent = video.srcObject ? "Take the photo" : "Use the camera";
  });
  size.addEventListener("input", () => move(0, 0, size.value * fullWidth - width));
  canvas.addEventListener("pointerdown", (event) => {
    const scale = fullWidth / canvas.clientWidth;
    let last = event;
    canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (next) => {
      move((next.clientX - last.clientX) * scale, (next.clientY - last.clientY) * scale);
      last = next;
    };
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
  });
  canvas.addEventListener("keydown", (event) => {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    move(...STEPS[event.key].map((step) => (step * width) / 50));
  });
  if (photo.value) before(form, status, show);
});
