// What the panels share. Text reaches the page only through `write`, so names stay text.

const COLOURS = [
  [72, 202, 240], [255, 143, 199], [126, 224, 129], [255, 200, 87],
  [167, 155, 255], [255, 138, 101], [79, 227, 193], [214, 226, 96],
];
const NOBODY = [160, 174, 192];
const METER_DB = 70;

export const $ = (selector, root = document) => root.querySelector(selector);

export const rgbOf = ({ speaker }) => (speaker == null ? NOBODY : COLOURS[speaker % COLOURS.length]);

export const colourOf = (label) => `rgb(${rgbOf(label)})`;

export const nameOf = ({ name, seat, speaker }) =>
  name ?? seat ?? (speaker == null ? "Free" : `Speaker ${speaker}`);

export const degrees = (azimuth) => `${((Math.round(azimuth) % 360) + 360) % 360}°`;

export function clock(seconds) {
  const [h, m, s] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (n) => String(n).padStart(2, "0");
  return h ? `${h}:${two(m)}:${two(s)}` : `${m}:${two(s)}`;
}

export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const fromBase64 = (text) => {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return bytes;
};

export const copyOf = (id) => $(`template#${id}`).content.firstElementChild.cloneNode(true);

// Gives `parent` one child for each item, keeping those that it has, and draws each.
export function fill(parent, items, make, draw) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, n) => draw(parent.children[n] ?? parent.appendChild(make(n)), item, n));
}

export function setMeter(meter, levelDb) {
  const shown = Math.round(Math.min(0, Math.max(-METER_DB, levelDb)));
  meter.setAttribute("aria-valuenow", shown);
  meter.firstElementChild.style.transform = `scaleX(${1 + shown / METER_DB})`;
}
