// Plays the channel's HLS preview. Its segments are fragmented MP4, which a browser's MediaSource takes as they are.

const video = document.getElementById("preview");
const playlist = new URL(video.dataset.playlist, location);
const Source = window.MediaSource ?? window.ManagedMediaSource;
const CODECS = 'video/mp4; codecs="avc1.640028, mp4a.40.2"';
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const once = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

async function readPlaylist() {
  const text = await (await fetch(playlist)).text();
  return { header: text.match(/#EXT-X-MAP:URI="(.+)"/)?.[1], segments: text.match(/^[^#\n].*/gm) ?? [] };
}

/** Until the stream starts afresh, as it does when a clip is pulled, or until nobody is watching. */
async function play({ header, segments }) {
  const source = new Source();
  video.disableRemotePlayback = true; // Safari opens no source otherwise
  video.src = URL.createObjectURL(source);
  await once(source, "sourceopen");
  const buffer = source.addSourceBuffer(CODECS);
  const append = async (name) => {
    buffer.appendBuffer(await (await fetch(new URL(name, playlist))).arrayBuffer());
    await once(buffer, "updateend");
  };
  await append(header);

  let done = segments.slice(0, -2);
  for (let list = { header, segments }; list.header === header && !document.hidden; list = await readPlaylist()) {
    for (const name of list.segments.filter((one) => !done.includes(one))) await append(name);
    done = list.segments;
    const { buffered } = buffer;
    const [start, end] = [buffered.start(buffered.length - 1), buffered.end(buffered.length - 1)];
    if (video.currentTime < start || end - video.currentTime > 8) video.currentTime = Math.max(start, end - 4);
    if (end - buffered.start(0) > 40) buffer.remove(0, end - 20);
    await sleep(1000);
  }
}

if (Source?.isTypeSupported(CODECS)) {
  for (;;) {
    try {
      const list = document.hidden ? {} : await readPlaylist();
      if (list.header && list.segments.length) await play(list);
    } catch {
      // The console or the stream is starting again.
    }
    if (video.src) {
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
    }
    await sleep(1500);
  }
} else {
  video.src = playlist;
  video.onerror = () => setTimeout(() => video.load(), 3000);
}
