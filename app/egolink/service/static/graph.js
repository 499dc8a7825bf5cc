// The members on a circle, with an arrow for each edge. The lists say all that it does, and serve the keyboard.

import { count, html, svg } from "./dom.js";

const RADIUS = 150;
const NODE = 8;
const LETTER_WIDTH = 8;
const LONGEST_LABEL = 22;
const MOST_LEVEL_LABELS = 12;

export function drawGraph(answer, words, pick) {
  const { members } = answer;
  const radius = members.length > MOST_LEVEL_LABELS ? Math.max(RADIUS, members.length * 5) : RADIUS;
  const angles = members.map((_, at) => 2 * Math.PI * (at / members.length - (members.length === 2 ? 0.5 : 0.25)));
  const places = new Map(members.map(({ id }, at) => [id, polar(angles[at], radius)]));
  const drawn = new Map();
  const arrows = (kind) =>
    answer[kind].map((edge, at) => {
      const [from, to] = [places.get(edge.source), places.get(edge.target)];
      const pair = `${edge.source} ${edge.target}`;
      drawn.set(pair, (drawn.get(pair) ?? 0) + 1);
      const shapes = from && to ? arrow(from, to, drawn.get(pair)) : [];
      return svg("g", { class: `edge ${kind}`, onclick: () => pick(kind, at) }, svg("title", {}, edge.sentence), shapes);
    });
  const edges = { documented: arrows("documented"), deduced: arrows("deduced") };
  const nodes = members.map((member, at) => node(member, angles[at], radius, members.length > MOST_LEVEL_LABELS));

  const [width, height] = ["x", "y"].map((axis) => 2 * Math.max(radius / 2, ...nodes.map(({ reach }) => reach[axis])));
  const label =
    `${count(members.length, words.member)}, with ${answer.documented.length} documented and ` +
    `${answer.deduced.length} deduced ${words.edge}s. The lists that follow give each one.`;
  const drawing = svg(
    "svg",
    { viewBox: `${-width / 2} ${-height / 2} ${width} ${height}`, role: "img", "aria-label": label },
    edges.documented,
    edges.deduced,
    nodes.map(({ element }) => element),
  );
  const caption = html(
    "figcaption",
    { class: "quiet" },
    html("span", { class: "key documented" }, "documented"),
    html("span", { class: "key deduced" }, "hypothesis"),
    html("span", {}, "Click an arrow for its evidence."),
  );
  return {
    figure: html("figure", { class: "card" }, drawing, caption),
    highlight(lit) {
      drawing.classList.toggle("dimmed", Boolean(lit));
      for (const [kind, own] of Object.entries(edges)) {
        const positions = new Set(lit?.[kind]);
        own.forEach((edge, at) => edge.classList.toggle("lit", positions.has(at)));
      }
    },
  };
}

const polar = (angle, radius) => ({ x: radius * Math.cos(angle), y: radius * Math.sin(angle) });
const point = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;

function towards(from, to, distance, turn = 0) {
  const step = polar(Math.atan2(to.y - from.y, to.x - from.x) + turn, distance);
  return { x: from.x + step.x, y: from.y + step.y };
}

// Every arrow bends to its own right, and further for each earlier one of its pair, so that none hides another.
function arrow(from, to, number) {
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  const control = towards(middle, to, 56 * Math.sqrt(number) - 38, Math.PI / 2);
  const tip = towards(to, control, NODE + 4);
  const curve = `M${point(towards(from, control, NODE))}Q${point(control)} ${point(towards(tip, control, 9))}`;
  const head = `M${point(tip)}L${point(towards(tip, control, 11, 0.4))}L${point(towards(tip, control, 11, -0.4))}Z`;
  return Object.entries({ reach: curve, line: curve, head }).map(([part, d]) => svg("path", { class: part, d }));
}

function node(member, angle, radius, slanted) {
  const name = member.name.length > LONGEST_LABEL ? `${member.name.slice(0, LONGEST_LABEL - 1)}…` : member.name;
  const [centre, length, onLeft] = [polar(angle, radius), name.length * LETTER_WIDTH, Math.cos(angle) < -0.01];
  let attributes, reach;
  if (slanted) {
    const degrees = (angle * 180) / Math.PI + (onLeft ? 180 : 0);
    const transform = `translate(${point(polar(angle, radius + 14))}) rotate(${degrees})`;
    const end = polar(angle, radius + 14 + length);
    attributes = { transform, "text-anchor": onLeft ? "end" : "start" };
    reach = { x: Math.abs(end.x) + 12, y: Math.abs(end.y) + 12 };
  } else {
    // Above or below its node, and shifted outwards, a name keeps clear of the arrows without widening the drawing much.
    const x = centre.x + Math.cos(angle) * (length / 2 - 6);
    const y = centre.y + (Math.sin(angle) > 0.01 ? 21 : -21);
    attributes = { x, y, "text-anchor": "middle" };
    reach = { x: Math.abs(x) + length / 2 + 8, y: Math.abs(y) + 14 };
  }
  const element = svg(
    "g",
    { class: member.in_catalogue ? "node" : "node absent" },
    svg("title", {}, member.name),
    svg("circle", { cx: centre.x, cy: centre.y, r: NODE }),
    svg("text", attributes, name),
  );
  return { element, reach };
}
