// What is chosen, and asking for its answer. An answer is on the page only while it is for exactly that.

import { renderAnswer } from "./answer.js";
import { byId, html } from "./dom.js";
import { startPicker } from "./picker.js";
import { ask, latest } from "./server.js";

const check = latest("check");
let chosen = [];
let words, onAnswer;

export function startChecking(projectWords, listener) {
  [words, onAnswer] = [projectWords, listener];
  startPicker((entries) => choose([...chosen, ...entries]));
  byId("clear").addEventListener("click", () => edit([]));
}

export function checkEntity(entity) {
  choose(entity.members.map(({ id, name }) => ({ asked: id, name })), entity);
  byId("name").focus();
}

function edit(entries) {
  byId("name").focus();
  choose(entries);
}

async function choose(entries, entity) {
  chosen = entries;
  drawChips();
  byId("origin").textContent = entity ? `The ${words.entity} ${entity.name}, with all its stored facts.` : "";
  byId("answer").replaceChildren();
  byId("verdict").replaceChildren(chosen.length ? html("p", { class: "quiet" }, "Checking…") : "");
  const question = entity ? { entity: entity.id } : { members: chosen.map((entry) => entry.asked) };
  try {
    const answer = await check(chosen.length ? question : null);
    if (answer) showAnswer(answer, question);
  } catch (error) {
    showRefusal(error);
    if (error.status === 401) throw error;
  }
}

function showAnswer(answer, question) {
  chosen = answer.members.map((member) => ({
    asked: member.id,
    name: member.name,
    note: !member.in_catalogue ? "not in the catalogue" : member.seen_by_model === false && "new to the model",
  }));
  drawChips();
  const [general, ...particular] = [answer.cautions.at(-1), ...answer.cautions.slice(0, -1)];
  byId("verdict").replaceChildren(
    html("p", { class: "summary" }, answer.summary),
    html("p", { class: "quiet" }, general),
    ...particular.map((caution) => html("p", { class: "notice" }, caution)),
  );
  const moreProofs = async (position) => {
    const again = await ask("check", { ...question, first_proof: position });
    if (JSON.stringify(again.basis) === JSON.stringify(answer.basis)) return again.deduced;
    throw new Error("A new run has arrived. Check again to see its proofs.");
  };
  byId("answer").replaceChildren(renderAnswer(answer, words, moreProofs));
  onAnswer(answer);
}

function showRefusal({ message, unrecognised = [] }) {
  const names = new Set(unrecognised.map((each) => each.name));
  chosen = chosen.map((entry) => ({ ...entry, wrong: names.has(entry.asked) }));
  drawChips();
  const headline = names.size ? "Nothing was checked yet. Choose a match, or remove the name." : message;
  byId("verdict").replaceChildren(
    html("div", { class: "notice wrong" }, html("strong", {}, headline), unrecognised.map(suggestions)),
  );
}

function suggestions({ name, problem, close_matches: matches }) {
  const offer = (match) => {
    const swap = (entry) => (entry.asked === name ? { asked: match.id, name: match.name } : entry);
    const detail = problem === "ambiguous" ? match.id : match.matched !== match.name && match.matched;
    return html("button", { type: "button", onclick: () => edit(chosen.map(swap)) }, match.name, detail && ` (${detail})`);
  };
  const fault = problem === "ambiguous" ? `names more than one ${words.member}` : "is not recognised";
  return html("p", {}, `“${name}” ${fault}. `, matches.length > 0 && "Did you mean ", matches.map(offer));
}

function drawChips() {
  const chip = (entry, position) => {
    const note = entry.wrong ? "not recognised" : entry.note;
    const onclick = () => edit(chosen.filter((_, at) => at !== position));
    return html(
      "li",
      { class: entry.wrong ? "wrong" : note ? "flagged" : "" },
      html("span", {}, entry.name, note && html("small", {}, ` ${note}`)),
      html("button", { type: "button", "aria-label": `Remove ${entry.name}`, onclick }, "×"),
    );
  };
  byId("chips").replaceChildren(...chosen.map(chip));
  byId("clear").hidden = !chosen.length;
  byId("hint").hidden = chosen.length > 0;
}
