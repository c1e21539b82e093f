"use strict";

async function refresh() {
  const live = document.querySelector("[data-live]");
  if (!live) return;
  const began = Date.now();
  if (!document.hidden && !live.querySelector("a:focus-visible, button:focus-visible")) {
    const address = new URL(location);
    address.searchParams.set("live", "");
    const reply = await fetch(address).catch(() => null);
    if (reply?.ok && !reply.redirected) live.outerHTML = await reply.text();
  }
  setTimeout(refresh, 1500 + 10 * (Date.now() - began)); // a slow page is asked for less often
}
setTimeout(refresh, 1500);

if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 700);

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  // The clipboard is closed to pages served over plain HTTP.
  if (!navigator.clipboard) return void prompt("Copy this:", target.dataset.copy);
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

// Leaving a step by its tabs saves it first.
document.querySelector("[aria-label=Steps]")?.addEventListener("click", async (event) => {
  const form = document.querySelector("[data-step]");
  if (!event.target.href) return;
  event.preventDefault();
  await fetch(form.getAttribute("action"), { method: "POST", body: new FormData(form) });
  location.assign(event.target.href);
});

const playground = document.querySelector("[data-play]");
let newest = 0;
async function play() {
  const mine = ++newest;
  const reply = await fetch("?live", { method: "POST", body: new FormData(playground) }).catch(() => null);
  if (mine !== newest || !reply?.ok) return;
  document.querySelector("#played").innerHTML = await reply.text();
  if (document.querySelector("[data-waiting]")) play();
}
playground?.addEventListener("change", ({ target }) => target.name !== "name" && play());
playground?.addEventListener("input", ({ target }) => {
  if (target.type === "range") target.nextElementSibling.textContent = target.value;
});
playground?.addEventListener("submit", (event) => {
  if (event.submitter?.name) return;
  event.preventDefault();
  play();
});
