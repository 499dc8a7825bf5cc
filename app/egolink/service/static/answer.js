// An answer: documented edges, hypotheses with their proofs, the prediction, and each member left out.

import { count, html, spaced } from "./dom.js";
import { drawGraph } from "./graph.js";

const percent = (share) => (share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`);
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const tag = (text, kind = "") => html("span", { class: `tag ${kind}` }, text);
const kindTag = (isHypothesis) => (isHypothesis ? tag("hypothesis", "deduced") : tag("documented", "documented"));
const note = (text) => html("p", { class: "quiet" }, text);

const section = (kind, title, ...content) =>
  html("section", { class: `card ${kind}`, "aria-label": title }, html("h2", {}, title), ...content);

export function renderAnswer(answer, words, moreProofs) {
  const rows = { documented: [], deduced: [] };
  const graph = drawGraph(answer, words, (kind, at) => {
    const row = rows[kind][at];
    if (kind === "deduced") row.open = true;
    (row.querySelector("summary") ?? row).focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  });
  const lights = (edges) => ({ onfocusin: () => graph.highlight(edges()), onfocusout: () => graph.highlight(null) });

  rows.documented = answer.documented.map((edge, at) =>
    html("button", { type: "button", ...lights(() => ({ documented: [at], deduced: [] })) }, sentence(edge, answer)),
  );
  rows.deduced = answer.deduced.map((hypothesis, at) => {
    const edges = () => ({ documented: hypothesis.rests_on, deduced: [at] });
    const summary = html("summary", {}, sentence(hypothesis, answer), " ", marks(hypothesis));
    const body = html("div", { class: "why" });
    const row = html("details", lights(edges), summary, body);
    row.addEventListener("toggle", async () => {
      if (!row.open) return;
      if (!hypothesis.proof) {
        (await moreProofs(at)).forEach((each, position) => each.proof && Object.assign(answer.deduced[position], each));
      }
      body.replaceChildren(...why(hypothesis));
      graph.highlight(edges());
    });
    return row;
  });
  const listed = (own) => own.length > 0 && html("ul", { class: "rows" }, own.map((row) => html("li", {}, row)));

  const findings = html(
    "div",
    { class: "findings" },
    section(
      "documented",
      `Documented ${words.edge}s`,
      listed(rows.documented) || note("None is recorded in full here, which does not mean that there are none."),
    ),
    section(
      "deduced",
      "Deduced hypotheses",
      note(
        rows.deduced.length
          ? `Rules deduced these from the documented ${words.edge}s. They are not validated. Open one for its proof.`
          : "The rules deduce none.",
      ),
      listed(rows.deduced),
    ),
    section("", "Prediction", ...prediction(answer.prediction)),
    answer.left_out.length > 0 &&
      section(
        "",
        `If one ${words.member} is left out`,
        note("What the rules and the model would then say. This is not advice to leave anything out."),
        listed(answer.left_out.map((variant) => leftOut(variant, answer, lights))),
      ),
  );
  return html("div", { class: "columns" }, graph.figure, findings);
}

// The sentence, with the names of its two ends in bold.
function sentence(edge, answer) {
  const ends = answer.members.filter(({ id }) => id === edge.source || id === edge.target).map(({ name }) => name);
  const patterns = ends.sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = edge.sentence.split(new RegExp(`(${patterns.join("|") || "$^"})`));
  return html("span", {}, parts.map((part, at) => (at % 2 ? html("b", {}, part) : part)));
}

const marks = (hypothesis) =>
  hypothesis.marks.filter((mark) => mark.meaning).map((mark) => tag(mark.value, mark.doubt ? "doubt" : ""));

function why({ proof, marks: all }) {
  const said = all.map((mark) => mark.meaning ?? `${capitalised(spaced(mark.column))}: ${mark.value}.`);
  return [note(`By rule ${proof.rule}, from:`), steps(proof.children), note(said.join(" "))];
}

function steps(children) {
  const step = (each) =>
    html(
      "li",
      {},
      each.negated ? tag("not so") : kindTag(!each.documented),
      ` ${each.sentence}`,
      each.rule && html("span", { class: "quiet" }, each.repeated ? ", as above" : `, by rule ${each.rule}`),
      each.children.length > 0 && steps(each.children),
    );
  return html("ul", { class: "proof" }, children.map(step));
}

function prediction({ statement, meaning, probabilities, reasons }) {
  if (!probabilities) return [html("p", {}, statement)];
  const bar = ([name, share]) =>
    html(
      "li",
      {},
      html("span", {}, spaced(name)),
      html("progress", { value: share, "aria-hidden": true }),
      html("b", {}, percent(share)),
    );
  const reason = (each) => html("li", {}, kindTag(each.hypothesis), ` ${each.sentence}`);
  const reasonsFor = (name) => [
    html("h3", {}, `Associated with “${spaced(name)}”`),
    html("ul", { class: "reasons" }, reasons.filter((each) => each.favours === name).map(reason)),
  ];
  return [
    html("ul", { class: "bars" }, Object.entries(probabilities).map(bar)),
    meaning && note(capitalised(spaced(meaning))),
    note(statement),
    ...[...new Set(reasons.map((each) => each.favours))].flatMap(reasonsFor),
  ];
}

function leftOut(variant, answer, lights) {
  const { documented, deduced } = variant;
  const changes = [
    documented.lost.length && tag(`−${documented.lost.length} documented`, "documented"),
    documented.gained.length && tag(`+${documented.gained.length} documented`, "documented"),
    deduced.lost.length && tag(`−${count(deduced.lost.length, "hypothesis", "hypotheses")}`, "deduced"),
    deduced.gained.length && tag(`+${count(deduced.gained.length, "hypothesis", "hypotheses")}`, "deduced"),
  ];
  const lines = (kind) => {
    const line = (change, edge) => html("li", {}, kindTag(kind === "deduced"), ` ${change}: ${edge.sentence}`);
    const { lost, gained } = variant[kind];
    return [...lost.map((at) => line("goes", answer[kind][at])), ...gained.map((edge) => line("appears", edge))];
  };
  const body = html("ul", { class: "proof" });
  const ontoggle = () => {
    const all = [...lines("documented"), ...lines("deduced")];
    body.replaceChildren(...(all.length ? all : [html("li", {}, "The lists above stay the same.")]));
  };
  return html(
    "details",
    { ontoggle, ...lights(() => ({ documented: documented.lost, deduced: deduced.lost })) },
    html("summary", {}, html("b", {}, variant.without.name), changes, shift(answer.prediction, variant)),
    html("div", { class: "why" }, body),
  );
}

// The likeliest class of the whole selection, before and after.
function shift({ probabilities: before }, { probabilities: after }) {
  if (!(before && after)) return null;
  const name = Object.keys(before).reduce((best, other) => (before[other] > before[best] ? other : best));
  const from = `${spaced(name)} ${percent(before[name])} → `;
  return html("span", { class: "shift" }, from, html("b", {}, percent(after[name])));
}
