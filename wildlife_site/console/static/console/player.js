// Plays either version of a clip. Times in and out are the original's.

import { act, data, place } from "./actions.js";
import * as boxes from "./boxes.js";

const video = document.getElementById("player");
const note = document.getElementById("player-note");
const overlay = document.getElementById("boxes");
const sources = () => document.getElementById("sources").dataset;
let timing = data("timing"), loaded, wantedAt;

export const state = { view: null };
export const duration = () => timing.duration;
const spans = () => (state.view === "published" ? timing.kept : [[0, timing.duration]]);

export function now() {
  if (wantedAt !== undefined) return wantedAt;
  let left = video.currentTime;
  for (const [start, end] of spans()) {
    if (left < end - start) return start + left;
    left -= end - start;
  }
  return spans().at(-1)?.[1] ?? 0;
}

const toVideoTime = (at) => spans().reduce((sum, [start, end]) => sum + Math.max(0, Math.min(at, end) - start), 0);

/** A moment that was cut can only be seen in the original. */
export function seek(at) {
  const isShown = spans().some(([start, end]) => start - 0.01 <= at && at < end);
  return show(isShown || !sources().original ? state.view : "original", at);
}

export async function show(view, at = now()) {
  state.view = view = sources()[view] ? view : ["published", "original"].find((one) => sources()[one]);
  const url = sources()[view];
  if (!url) return;
  wantedAt = at;
  if (url === loaded) return video.readyState && goToWanted();

  const wasPlaying = !video.paused;
  loaded = url;
  video.pause();
  note.hidden = true;
  if (view === "original" && !(await originalIsReady(url))) return;
  video.replaceChildren();
  // The poster is lifted already, so it would be lifted twice.
  video.poster = view === "published" && !at && !document.getElementById("lift")?.checked ? sources().poster : "";
  for (const [place, track] of (view === "published" ? data("tracks") : []).entries()) {
    const element = video.appendChild(Object.assign(document.createElement("track"), { kind: "captions", default: !place, ...track }));
    if (!place) element.track.mode = "showing";
  }
  video.autoplay = wasPlaying;
  video.src = url;
}

/** Browsers cannot play most cameras' own formats, so a worker makes a copy. */
async function originalIsReady(url) {
  while (loaded === url) {
    const answer = await act(sources().prepare);
    if (loaded !== url) break;
    note.hidden = Boolean(answer?.ready);
    note.textContent = answer ? "Preparing the original for your browser…" : "The original cannot be played. You can still download it.";
    if (!answer) loaded = null;
    if (!answer || answer.ready) return Boolean(answer);
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  return false;
}

function goToWanted() {
  if (wantedAt === undefined || !video.src.endsWith(loaded)) return;
  const to = toVideoTime(wantedAt);
  wantedAt = undefined;
  if (to !== video.currentTime) video.currentTime = to;
}
video.addEventListener("loadedmetadata", goToWanted);

/** After the page has been brought up to date. */
export async function reload() {
  const at = now();
  timing = data("timing");
  await show(state.view, at);
}

let drawn;
export function drawBoxes() {
  const found = video.videoWidth ? boxes.foundAt(now()) : null;
  const scale = Math.min(video.clientWidth / video.videoWidth, video.clientHeight / video.videoHeight);
  if (drawn?.found === found && drawn.scale === scale) return;
  drawn = { found, scale };
  const [across, down] = [(scale * video.videoWidth) / video.clientWidth, (scale * video.videoHeight) / video.clientHeight];
  place(overlay, [0.5 - across / 2, 0.5 - down / 2, 0.5 + across / 2, 0.5 + down / 2]);
  boxes.draw(overlay, found, (state.view === "published" && timing.crop) || undefined);
}
