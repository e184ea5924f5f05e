// How the states of nodes and jobs look.
import { h } from "./dom.js";
import { lab } from "./lab.js";
import { state } from "./widgets.js";

const NODE_TONES = { idle: "good", busy: "active", full: "active", draining: "warn", drained: "warn", down: "bad" };
const MOST_CELLS = 16;
// Of mpiexec, after SIGINT and SIGTERM.
const STOPPED = [130, 143];

export const nodeTone = (node) => NODE_TONES[node.state] ?? "";
export const nodeState = (node) => state(nodeTone(node), node.state);
export const isDrained = (node) => node.state === "draining" || node.state === "drained";
export const takesJobs = (node) => node.state !== "down" && !isDrained(node);
export const total = (nodes, count) => nodes.reduce((sum, node) => sum + count(node), 0);

// A cell for each slot, or for several.
export function slotBar(node) {
  const cells = Math.min(Math.max(node.slots, 1), MOST_CELLS);
  const cellsOf = (ranks) => Math.ceil((ranks * cells) / Math.max(node.slots, node.load, 1));
  const own = cellsOf(node.users.find((user) => user.name === lab.site.user)?.ranks ?? 0);
  const cell = (_, place) => h("i", { class: place < own ? "own" : place < cellsOf(node.load) && "used" });
  const label = `${node.load} of ${node.slots} slots in use`;
  return h("div", { class: "slots", role: "img", "aria-label": label }, Array.from({ length: cells }, cell));
}

export function jobState(job) {
  if (!job.ended) return state(job.state === "waiting" ? "warn" : "active", job.state ?? "starting");
  if (job.status === 0) return state("good", "succeeded");
  if (STOPPED.includes(job.status)) return state("", "stopped");
  return state("bad", job.status === null ? "lost" : `failed (${job.status})`);
}

export const secondsOf = (job) => (job.ended || Date.now() / 1000) - job.started;
