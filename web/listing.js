// Lists a catalog's worlds, and how much of each is on this device. Its markup and texts are in index.html.

import { held } from "./cache.js";
import { openInventory } from "./catalog.js";

const UNITS = ["kilobyte", "megabyte", "gigabyte"];
const COLORS = ["--zenith", "--horizon", "--ground"];

function sizeText(bytes) {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1000) * 1.005) / 3), UNITS.length);
  const options = { style: "unit", unit: UNITS[step - 1], maximumSignificantDigits: 2 };
  return (bytes / 1000 ** step).toLocaleString("en", options);
}

async function bytesHeld(world, digests) {
  let bytes = 0;
  for (const [file, units] of Object.entries(digests.size ? await openInventory(world) : {})) {
    for (const [unit, size] of Object.entries(units)) if (digests.has(unit) || digests.has(file)) bytes += size;
  }
  return bytes;
}

async function showShare(card, world, digests) {
  const [bar, label] = [card.querySelector("progress"), card.querySelector(".share")];
  const bytes = await bytesHeld(world, digests).catch(console.info);
  const percent = Math.floor((100 * (bytes ?? 0)) / world.size);
  const state = bytes === undefined ? "unknown" : ({ 0: "none", 100: "all" }[percent] ?? "some");
  bar.value = percent;
  label.textContent = label.dataset[state].replace("{percent}", percent);
  card.dataset.held = state;
}

function cardOf({ admission, places, size, full_size, colors }) {
  const card = document.getElementById("card").content.firstElementChild.cloneNode(true);
  const [link, count] = [card.querySelector("a"), card.querySelector(".places")];
  link.href = `?${new URLSearchParams({ world: admission.deployment })}`;
  link.textContent = link.title = admission.title.trim() || admission.deployment;
  count.textContent = `${places} ${count.dataset[places === 1 ? "one" : "many"]}`;
  const [least, most, label] = [sizeText(size), sizeText(full_size), card.querySelector(".size")];
  label.textContent = least === most ? least : `${least}, ${label.dataset.full.replace("{size}", most)}`;
  COLORS.forEach((name, index) => card.style.setProperty(name, `color(srgb-linear ${colors[index].join(" ")})`));
  // So that worlds under the same sky still look different.
  const seed = [...admission.deployment].reduce((sum, letter) => (sum * 37 + letter.charCodeAt()) % 101, 7);
  card.style.setProperty("--seed", seed / 100);
  return card;
}

export async function list(worlds) {
  const href = new URL("./listing.css", import.meta.url);
  const sheet = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  await new Promise((resolve) => (document.head.appendChild(sheet).onload = sheet.onerror = resolve));
  const cards = new Map(worlds.map((world) => [cardOf(world), world]));
  document.getElementById("worlds").append(...cards.keys());

  // Only a card that comes into view costs the download of an inventory.
  let digests;
  const observer = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      void digests.then((found) => showShare(target, cards.get(target), found));
    }
  });
  function refresh() {
    digests = held();
    for (const card of cards.keys()) observer.observe(card);
  }
  refresh();
  // Coming back from a world, or from another tab, may show this same page again.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
