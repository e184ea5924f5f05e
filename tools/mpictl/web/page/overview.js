// The nodes and jobs at a glance.
import { byId, h, show } from "./dom.js";
import { baseName, duration, hostRanges, moment, withRanks } from "./format.js";
import { lab } from "./lab.js";
import { jobState, nodeState, nodeTone, secondsOf, slotBar, takesJobs, total } from "./states.js";
import { clipped, empty, loaded, number, table, term } from "./widgets.js";

const MOST_LARGE_TILES = 20;
const FIRST_ENDED_JOBS = 8;

let showsAllEnded = false;

function totals(nodes, jobs) {
  const slots = total(nodes, (node) => (takesJobs(node) ? node.slots : node.load));
  const count = (state) => jobs.filter((job) => job.state === state).length;
  const whose = lab.site.administrator ? "Jobs" : "Your jobs";
  return [
    term("Nodes in service", `${nodes.filter(takesJobs).length} of ${nodes.length}`),
    term("Slots in use", `${total(nodes, (node) => node.load)} of ${slots}`),
    term(`${whose} running`, count("running")),
    term("Waiting", count("waiting")),
  ];
}

function tile(node, isSmall) {
  const detail = node.reason || withRanks(node.users) || "No ranks";
  const load = node.state !== "down" && h("span", { "aria-hidden": "true" }, `${node.load}/${node.slots}`);
  return h(
    "li",
    { class: `tile ${nodeTone(node)}`, "data-key": node.name, title: `${node.name}: ${detail}` },
    h("p", {}, h("b", {}, node.name), nodeState(node)),
    slotBar(node),
    h("p", { class: isSmall ? "unseen" : "faint" }, h("span", {}, detail), load),
  );
}

function tiles(nodes) {
  const areMany = nodes.length > MOST_LARGE_TILES;
  return h("ul", { class: areMany ? "tiles many" : "tiles" }, nodes.map((node) => tile(node, areMany)));
}

function jobTable(label, jobs, lastHeading, lastOf) {
  const row = (job) =>
    h(
      "tr",
      { "data-key": job.id },
      h("td", {}, h("a", { href: `#/jobs/${encodeURIComponent(job.id)}` }, h("code", {}, job.id))),
      h("td", {}, jobState(job)),
      clipped(job.user),
      h("td", { class: "clipped", title: job.command }, baseName(job.program) || "—"),
      number(job.ranks ?? "—"),
      clipped((job.state === "waiting" && `Needs ${job.waiting_for}`) || hostRanges((job.nodes ?? []).map((node) => node.name)) || "—"),
      number(duration(secondsOf(job))),
      number(moment(lastOf(job))),
    );
  return table(label, ["Job", "State", "User", "Program", "#Ranks", "Nodes", "#Time", `#${lastHeading}`], jobs.map(row));
}

function currentJobs(jobs) {
  if (jobs.length > 0) return jobTable("Jobs", jobs, "Started", (job) => job.started);
  const none = lab.site.administrator ? "No job is running. " : "You have no job running. ";
  return empty(none, h("a", { href: "#/start" }, "Start one"));
}

function endedJobs() {
  const jobs = lab.endedJobs;
  if (jobs.length === 0) return empty("Jobs appear here when they have ended.");
  const toggle = () => {
    showsAllEnded = !showsAllEnded;
    overview.render();
  };
  const button = h("button", { onclick: toggle }, showsAllEnded ? "Show fewer" : `Show the last ${jobs.length}`);
  return h(
    "div",
    { class: "stack" },
    jobTable("Ended jobs", showsAllEnded ? jobs : jobs.slice(0, FIRST_ENDED_JOBS), "Ended", (job) => job.ended),
    jobs.length > FIRST_ENDED_JOBS && h("div", { class: "actions" }, button),
  );
}

export const overview = {
  enter: () => lab.refreshEnded(),

  render() {
    show(byId("totals"), lab.nodes.items && lab.jobs.items && totals(lab.nodes.items, lab.jobs.items));
    show(byId("tiles"), loaded(lab.nodes, tiles));
    show(byId("current-jobs"), loaded(lab.jobs, currentJobs));
    show(byId("ended-jobs"), loaded(lab.history, endedJobs));
  },
};
