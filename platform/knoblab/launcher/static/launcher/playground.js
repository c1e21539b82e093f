"use strict";

// The playground generates again whenever a knob or a text changes.

const playForm = document.querySelector("#playground");
const playedPart = document.querySelector("#played");
const pickButton = document.querySelector("#pick");
let newestPlay = 0;

/** The part of the page that holds the answer. Throws, with words for the researcher, when there is none. */
async function requestAnswer() {
  let reply;
  let html;
  try {
    reply = await fetch(`${playForm.action}?live`, { method: "POST", body: new FormData(playForm) });
    html = await reply.text();
  } catch {
    throw new Error("The server cannot be reached. Press Generate to try again.");
  }
  if (reply.redirected || reply.status === 403) {
    throw new Error("You are signed out. Reload the page to sign in again.");
  }
  if (!reply.ok) {
    throw new Error(`The server answered with the status ${reply.status}. Press Generate to try again.`);
  }
  return html;
}

async function generate() {
  newestPlay += 1;
  const thisPlay = newestPlay;
  playedPart.setAttribute("aria-busy", "true");
  try {
    const html = await requestAnswer();
    if (thisPlay !== newestPlay) return;
    playedPart.innerHTML = html;
  } catch (error) {
    if (thisPlay !== newestPlay) return;
    playedPart.replaceChildren(paragraph("notice bad", `Nothing was generated. ${error.message}`));
  }
  playedPart.removeAttribute("aria-busy");
  showErrorsAtFields();
  if (playedPart.querySelector("[data-waiting]")) {
    generate();
  }
}

function paragraph(className, text) {
  const element = document.createElement("p");
  element.className = className;
  element.textContent = text;
  return element;
}

function showErrorsAtFields() {
  playForm.querySelectorAll(".error").forEach((error) => error.remove());
  playForm.querySelectorAll("[aria-invalid]").forEach((input) => input.removeAttribute("aria-invalid"));
  for (const error of playedPart.querySelectorAll("[data-error-of]")) {
    const input = document.getElementById(error.dataset.errorOf);
    input.setAttribute("aria-invalid", "true");
    input.closest(".field").append(paragraph("error", error.textContent));
    input.closest("details")?.setAttribute("open", "");
  }
}

function generateOnChange(event) {
  const field = event.target.name;
  if (field === "id") {
    playForm.requestSubmit(pickButton);
  } else if (field !== "name" && event.target.type !== "file") {
    generate();
  }
}

function generateOnSubmit(event) {
  const leavesPage = event.submitter?.hasAttribute("formaction");
  const sendsFile = [...playForm.querySelectorAll("[type=file]")].some((input) => input.files.length);
  if (leavesPage || sendsFile) return; // a file is sent once, and the new page carries its receipt
  event.preventDefault();
  generate();
}

function showSliderValues() {
  for (const slider of playForm.querySelectorAll("[type=range]")) {
    slider.nextElementSibling.textContent = slider.value;
  }
}

playForm.addEventListener("change", generateOnChange);
playForm.addEventListener("submit", generateOnSubmit);
playForm.addEventListener("input", showSliderValues);
window.addEventListener("pageshow", showSliderValues); // going back restores the sliders

if (playForm.hasAttribute("data-at-once") || playedPart.querySelector("[data-waiting]")) {
  generate();
}
