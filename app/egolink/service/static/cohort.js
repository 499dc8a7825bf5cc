// The searchable list of stored entities.

import { byId, count, html, spaced } from "./dom.js";
import { latest } from "./server.js";

const PAGE = 25;
const search = latest("entities");
const list = byId("entities");
let words, open;

export function startCohort(projectWords, onOpen) {
  [words, open] = [projectWords, onOpen];
  byId("filter").addEventListener("input", showCohort);
  byId("more").addEventListener("click", async () => (await load(list.children.length))?.firstChild.focus());
}

export function showCohort() {
  byId("filter").placeholder = `By ${words.member}, name or recorded result`;
  byId("more").hidden = true;
  return load(0);
}

// Gives the first row that it added.
async function load(offset) {
  const found = await search({ text: byId("filter").value, offset, limit: PAGE });
  if (!found) return null;
  const rows = found.entities.map(row);
  if (offset) list.append(...rows);
  else list.replaceChildren(...rows);
  byId("total").textContent = count(found.total, words.entity);
  byId("more").hidden = list.children.length >= found.total;
  return rows[0];
}

const row = (entity) =>
  html(
    "li",
    {},
    html(
      "button",
      { type: "button", onclick: () => open(entity) },
      html("b", {}, entity.name),
      html("span", { class: "tag" }, entity.label ? spaced(entity.label) : "not recorded"),
      html("span", { class: "quiet wide" }, entity.members.map(({ name }) => name).join(", ")),
    ),
  );
