// The nodes in detail, the node list, draining, and the check.
import { get, outputOf, post } from "./api.js";
import { byId, h, show } from "./dom.js";
import { counted, hostRanges, withRanks } from "./format.js";
import { lab } from "./lab.js";
import { isDrained, nodeState, slotBar } from "./states.js";
import { ask, loaded, notice, number, state, table, whileBusy } from "./widgets.js";

const FINDING_TONES = { FAULT: "bad", note: "warn", ok: "good" };

async function drain(name) {
  const reason = await ask({
    title: `Drain ${name}?`,
    text: "Its running jobs go on, and it gets no new ones until you resume it.",
    field: "Reason, for users to see",
    action: "Drain",
  });
  if (reason !== null) await outputOf(post("admin/drain", { nodes: name, reason }));
}

function drainButton(node) {
  const change = async () => {
    await (isDrained(node) ? outputOf(post("admin/resume", { nodes: node.name })) : drain(node.name));
    await lab.nodes.refresh();
  };
  const onclick = (event) => whileBusy(event.currentTarget, byId("node-result"), change);
  const verb = isDrained(node) ? "Resume" : "Drain";
  return h("button", { onclick, "aria-label": `${verb} ${node.name}` }, isDrained(node) ? verb : `${verb}…`);
}

function nodeTable(items) {
  const row = (node) =>
    h(
      "tr",
      { "data-key": node.name },
      h("th", { scope: "row" }, node.name),
      h("td", {}, nodeState(node)),
      h("td", {}, slotBar(node)),
      number(node.state === "down" ? "—" : `${node.load} of ${node.slots}`),
      number(node.waiting),
      h("td", {}, node.version || "—"),
      h("td", { class: "prose" }, withRanks(node.users), node.reason && h("p", { class: "faint" }, node.reason)),
      lab.site.administrator && number(node.state !== "down" && drainButton(node)),
    );
  const headings = ["Node", "State", "Load", "#Slots in use", "#Jobs waiting", "Version", "Users and remarks"];
  return table("Nodes", lab.site.administrator ? [...headings, "#Action"] : headings, items.map(row));
}

async function loadList() {
  const list = byId("node-list");
  const before = list.value;
  const text = hostRanges((await outputOf(get("node-list"))).trim().split(/\s+/));
  if (list.value === before) list.value = text;
}

async function saveList() {
  const text = `Jobs that start on ${lab.site.host} then run there alone.`;
  if (!byId("node-list").value.trim() && (await ask({ title: "Empty the list?", text, action: "Empty it" })) === null) return;
  const warning = await outputOf(post("admin/node-list", { nodes: byId("node-list").value }));
  await Promise.all([loadList(), lab.nodes.refresh()]);
  show(byId("list-result"), warning ? notice("warn", warning) : notice("good", "Saved. The next job uses this list."));
}

async function saveLists() {
  const text = "Each node of the old list and of the new gets this list. That takes an admin's key that they have enrolled.";
  if ((await ask({ title: "Save on every node?", text, action: "Save" })) === null) return;
  const report = await outputOf(post("admin/all-node-lists", { nodes: byId("node-list").value }));
  await Promise.all([loadList(), lab.nodes.refresh()]);
  show(byId("list-result"), notice("good", report));
}

// A finding starts at the margin with its kind, and goes on in indented lines.
function findingsIn(output) {
  const finding = (text) => {
    const [, kind = "", rest] = text.match(/^(?:(FAULT|note|ok) +)?(.*)$/s);
    return { kind, text: rest.replace(/\n +/g, "\n") };
  };
  return output.trim().split(/\r?\n(?=\S)/).map(finding);
}

async function check() {
  show(byId("check-findings"));
  show(byId("check-verdict"), notice("active", "Checking…"));
  const { status, output } = await post("check");
  const findings = findingsIn(output);
  const faults = findings.filter(({ kind }) => kind === "FAULT").length;
  const failure = faults > 0 ? `Found ${counted(faults, "fault")}.` : "The check has failed.";
  show(byId("check-verdict"), status === 0 ? notice("good", "Found no fault.") : notice("bad", failure));
  const item = ({ kind, text }) => h("li", {}, kind ? state(FINDING_TONES[kind], kind.toLowerCase()) : h("span"), h("span", {}, text));
  const list = (items) => items.length > 0 && h("ul", { class: "findings" }, items.map(item));
  const passed = findings.filter(({ kind }) => kind === "ok");
  const folded = passed.length > 0 && h("details", {}, h("summary", {}, `${passed.length} passed`), list(passed));
  const others = list(findings.filter(({ kind }) => kind !== "ok"));
  show(byId("check-findings"), h("div", { class: "card" }, h("h2", {}, "Findings"), others, folded));
}

export const nodes = {
  enter() {
    const { administrator, host } = lab.site;
    byId("node-list").readOnly = byId("list-actions").hidden = !administrator;
    show(byId("save-list"), `Save on ${host}`);
    byId("node-list").placeholder = `Empty, so jobs run on ${host} alone.`;
    const how = administrator ? "Write hosts like alpha, beta:4, pc[01-20]." : "Only an administrator changes it.";
    show(byId("node-list-hint"), `For jobs that start on ${host}. ${how}`);
    show(byId("node-result"));
    // Saving before the list has come would empty it.
    whileBusy(byId("save-list"), byId("list-result"), loadList);
  },

  render() {
    show(byId("node-table"), loaded(lab.nodes, nodeTable));
  },
};

byId("list-form").onsubmit = (event) => {
  event.preventDefault();
  whileBusy(byId("save-list"), byId("list-result"), saveList);
};
byId("save-lists").onclick = () => whileBusy(byId("save-lists"), byId("list-result"), saveLists);
byId("run-check").onclick = () => whileBusy(byId("run-check"), byId("check-verdict"), check);
