// The token, the three views, and what the page says of its data.

import { checkEntity, startChecking } from "./check.js";
import { showCohort, startCohort } from "./cohort.js";
import { byId, count, html } from "./dom.js";
import { ask, hasToken, request, setToken } from "./server.js";

const views = ["check", "cohort", "report"];
const nav = document.querySelector("nav");
const words = {};
const minute = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;
let shownBasis = null;

async function unlock() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    setToken(token);
    history.replaceState(null, "", location.pathname);
  }
  if (!hasToken()) return show("unlock");
  await describe();
  show("check");
  byId("name").focus();
}

async function describe() {
  const about = await ask("about");
  const { basis } = about;
  shownBasis = JSON.stringify(basis);
  Object.assign(words, about.words);
  for (const word of document.querySelectorAll("[data-word]")) word.textContent = words[word.dataset.word];
  byId("title").textContent = about.title;
  byId("synthetic").hidden = !basis.synthetic;
  byId("dated").textContent =
    `Catalogue ${basis.catalogue_date ? `of ${basis.catalogue_date}` : "with no date"}: ` +
    `${count(about.catalogue_entries, words.edge)}, read ${minute(basis.catalogue_read)}`;
  byId("run").textContent = basis.run ? `Run ${basis.run.slice(0, 8)} of ${minute(basis.run_started)}.` : "";
  byId("warnings").replaceChildren(...basis.warnings.map((warning) => html("li", {}, `About the data · ${warning}`)));
  return about;
}

function show(view) {
  for (const each of [...views, "unlock"]) byId(each).hidden = each !== view;
  for (const button of nav.children) button.setAttribute("aria-current", button.dataset.view === view);
  nav.hidden = view === "unlock";
  byId("failure").hidden = true;
}

async function showReport() {
  const [frame, link] = [document.querySelector("iframe"), byId("download")];
  const report = (await describe()).has_report && (await (await request("report")).text());
  frame.hidden = link.hidden = !report;
  byId("no-report").textContent = report ? "" : "There is no report yet. egolink run writes one.";
  if (!report) return;
  // The frame's sandbox and its own policy let no script run and nothing load.
  frame.contentDocument.documentElement.innerHTML = report;
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([report], { type: "application/octet-stream" }));
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  const locked = event.reason.status === 401;
  if (locked) show("unlock");
  byId("failure").textContent = locked ? "That token is not this server's." : event.reason.message;
  byId("failure").hidden = false;
});

for (const button of nav.children) {
  button.addEventListener("click", () => {
    show(button.dataset.view);
    return { cohort: showCohort, report: showReport }[button.dataset.view]?.();
  });
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId("token").value);
  byId("token").value = "";
  return unlock();
});

startChecking(words, (answer) => {
  byId("failure").hidden = true;
  return JSON.stringify(answer.basis) === shownBasis || describe();
});
startCohort(words, (entity) => {
  show("check");
  checkEntity(entity);
});
addEventListener("hashchange", unlock);
unlock();
