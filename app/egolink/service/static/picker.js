// The search box. No match is ever chosen for the user: look-alike names are too easy to confuse.

import { byId, count, html } from "./dom.js";
import { latest } from "./server.js";

// A comma between digits is part of a chemical name.
const SEPARATOR = /[;\r\n\t]|\s\+\s|,(?!\d)|(?<!\d),/;
const [input, list] = [byId("name"), byId("options")];
const search = latest("members");
let matches = [];
let active = -1;

// `add` takes a list of { asked, name }.
export function startPicker(add) {
  const take = (entries) => {
    input.value = "";
    close();
    if (entries.length) add(entries);
  };
  const takeMatch = ({ id, name }) => take([{ asked: id, name }]);
  const takeText = (text) => take(split(text).map((name) => ({ asked: name, name })));

  input.addEventListener("input", async () => {
    activate(-1);
    const text = input.value.trim();
    if (!text) return close();
    const found = await search({ text, limit: 8 });
    if (found) offer(found, takeMatch);
  });
  input.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (input.value || split(text).length < 2) return;
    event.preventDefault();
    takeText(text);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && active >= 0) takeMatch(matches[active]);
    else if (event.key === "Enter") takeText(input.value);
    else if (event.key === "ArrowDown" && matches.length) activate((active + 1) % matches.length);
    else if (event.key === "ArrowUp" && matches.length) activate((active > 0 ? active : matches.length) - 1);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  // Matches that arrive in the middle of a click would swap the name under the pointer.
  list.addEventListener("pointerdown", () => search(null));
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

const split = (text) => text.split(SEPARATOR).map((name) => name.trim()).filter(Boolean);

function offer(found, choose) {
  // The arrow keys can be ahead of the server, so the highlight stays with its name.
  const highlighted = matches[active]?.id;
  ({ matches } = found);
  const option = (match, at) => {
    const alias = match.matched !== match.name && match.matched;
    const twin = matches.some((other) => other !== match && other.name === match.name) && match.id;
    const note = [alias, twin, found.approximate && "similar spelling"].filter(Boolean).join(", ");
    const attributes = { id: `option-${at}`, role: "option", onclick: () => choose(match) };
    return html("li", attributes, match.name, note && html("span", { class: "quiet" }, ` ${note}`));
  };
  const none = html("li", { role: "option", "aria-disabled": true, class: "quiet" }, "No name is like this.");
  list.replaceChildren(...(matches.length ? matches.map(option) : [none]));
  byId("matches").textContent = count(matches.length, "match", "matches");
  expand(true);
  activate(matches.findIndex(({ id }) => id === highlighted));
}

function close() {
  search(null);
  matches = [];
  expand(false);
  activate(-1);
}

function expand(open) {
  list.hidden = !open;
  input.setAttribute("aria-expanded", open);
}

function activate(position) {
  active = position;
  [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === active));
  if (active < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", `option-${active}`);
}
