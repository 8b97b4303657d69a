export const each = (selector, work) => document.querySelectorAll(selector).forEach(work);

// Fetch from the console, and throw its own words if it refuses.
export async function ask(address, body) {
  const headers = { "x-csrftoken": document.querySelector("meta[name=csrf]").content };
  const reply = await fetch(address, body === undefined ? {} : { method: "POST", headers, body });
  if (!reply.ok) throw new Error((await reply.json()).message);
  return reply;
}

// Run work once things have been quiet for a moment, and never twice at once.
export function settled(work, milliseconds) {
  let timer, running = Promise.resolve();
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => (running = running.then(work).catch(() => {})), milliseconds);
  };
}

export async function startCamera(video, facingMode) {
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: 1280, height: 720 } });
  video.hidden = false;
  await video.play();
}

export function stopCamera(video) {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  [video.srcObject, video.hidden] = [null, true];
}

export function snapshot(video) {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
}
