// One job: its facts, its output, what its ranks wait for, and its profile.
import { get, outputOf, post } from "./api.js";
import { byId, h, show } from "./dom.js";
import { baseName, duration, hostRanges, moment, withRanks } from "./format.js";
import { lab } from "./lab.js";
import { Output } from "./output.js";
import { fillIn } from "./start.js";
import { jobState, secondsOf } from "./states.js";
import { ask, empty, notice, term, whileBusy } from "./widgets.js";

const TABS = ["output", "waits", "profile"];
const PAUSE_MS = 700;
const MOST_NODES_WITH_RANKS = 8;

// { id, tab, output, local, waits, reportAddress }. `local` is what this machine's files tell of the job.
let shown = null;

const fail = (error) => show(byId("job-result"), notice("bad", error.message));

function currentJob() {
  const isIt = (job) => job.id === shown.id;
  const listed = lab.jobs.items?.find(isIt) ?? lab.history.items?.find(isIt);
  if (listed) shown.lastListed = listed;
  const local = shown.local?.job;
  if (!local) return listed;
  const command = shown.local.command ?? shown.lastListed?.command;
  const ending = local.ended && { ended: local.ended, status: local.status };
  return { user: lab.site.user, ...local, ...shown.lastListed, ...ending, command };
}

function facts(job) {
  const nodes = job.nodes ?? [];
  const places = nodes.length > MOST_NODES_WITH_RANKS ? hostRanges(nodes.map((node) => node.name)) : withRanks(nodes);
  return h(
    "dl",
    { class: "facts" },
    term("Job", h("code", {}, job.id)),
    term("User", job.user),
    job.ranks && term("Ranks", job.ranks),
    term("Started", moment(job.started) + (job.origin ? ` on ${job.origin}` : "")),
    term("Time", duration(secondsOf(job))),
    places && term("Nodes", places),
    !job.ended && job.waiting_for && term("Waiting for", job.waiting_for),
    job.outcome && job.status !== 0 && term("Outcome", job.outcome),
    job.command && term("Command line", h("code", {}, job.command), "wide"),
  );
}

function waits(job) {
  const text = (words) => h("pre", { class: "text" }, words.trim());
  if (shown.local?.deadlock) {
    return [h("p", {}, "Every rank was waiting for another. This is where each of them stood."), text(shown.local.deadlock)];
  }
  if (job.ended) return empty(shown.local?.job ? "The job has ended without a deadlock." : "The job has ended.");
  if (!shown.waits) return empty("Asking…");
  if (shown.waits.status !== 0) return notice("warn", shown.waits.output);
  return [h("p", { class: "faint" }, "What each rank is waiting for now."), text(shown.waits.output)];
}

function profile(job) {
  const report = shown.local?.report;
  if (!report) return empty("This job has no profile report. To get one, tick “Write a profile report” when you start a job.");
  if (!job.ended) return empty("The report is written when the job ends.");
  if (!shown.local.has_report) return empty(`There is no report in ${report}. The job did not get that far, or the file is gone.`);
  const frame = shown.reportAddress && h("iframe", { sandbox: " ", title: "Profile report", src: shown.reportAddress });
  return [h("p", { class: "faint" }, "Saved as ", h("code", {}, report)), frame];
}

function missingOutput(job) {
  if (job.user !== lab.site.user) return empty(`Only ${job.user} can see this job's output.`);
  if (job.origin !== lab.site.host) return empty(`This job was started on ${job.origin}, and its output goes there.`);
  return empty("This job's output is not kept here. That takes the console, or mpiexec -detach.");
}

function renderPanels(job) {
  for (const tab of TABS) {
    byId(`${tab}-tab`).setAttribute("aria-selected", tab === shown.tab);
    byId(`${tab}-tab`).tabIndex = tab === shown.tab ? 0 : -1;
    byId(`${tab}-panel`).hidden = tab !== shown.tab;
  }
  show(byId("waits-tab"), shown.local?.deadlock ? "Deadlock" : "Waits");
  byId("output-viewer").hidden = !shown.local?.job;
  byId("output").dataset.empty = job.ended ? "The job has printed nothing." : "Nothing printed yet.";
  const { warning, write_error: writeError } = shown.local ?? {};
  show(
    byId("output-note"),
    shown.local && !shown.local.job && missingOutput(job),
    warning && notice("warn", warning),
    writeError && notice("bad", `Some output is missing, since the log in your home folder could not be written: ${writeError}.`),
  );
  show(byId("waits-panel"), waits(job));
  show(byId("profile-panel"), profile(job));
}

async function update(view) {
  const path = `jobs/${encodeURIComponent(view.id)}`;
  const before = view.local;
  if (!before?.job?.ended) view.local = await get(path);
  if (view !== shown) return;
  if (view.local.job?.ended && !before?.job?.ended) lab.refreshEnded();
  if (view.local.deadlock && !before?.deadlock && !view.hasChosenTab) view.tab = "waits";
  job.render();
  if (view.tab === "output" && view.local.job) await view.output.update();
  if (view.tab === "waits" && currentJob() && !currentJob().ended) view.waits = await get(`${path}/why`);
  if (view.tab === "profile" && view.local.has_report) view.reportAddress ??= (await post(`${path}/report-link`)).address;
  if (view === shown) job.render();
}

async function keepUpdating(view) {
  while (view === shown) {
    if (!document.hidden) await update(view).catch((error) => view === shown && !error.isLost && fail(error));
    await new Promise((resolve) => {
      view.wake = resolve;
      setTimeout(resolve, PAUSE_MS);
    });
  }
}

function choose(tab) {
  Object.assign(shown, { tab, hasChosenTab: true });
  job.render();
  byId(`${tab}-tab`).focus();
  shown.wake?.();
}

async function stop() {
  const { id, user, program } = currentJob();
  const whose = user === lab.site.user ? "" : `${user}'s `;
  const text = "Its ranks are ended on every node. What they have printed is kept.";
  if ((await ask({ title: `Stop ${whose}${baseName(program) || id}?`, text, action: "Stop the job" })) === null) return;
  byId("job-title").focus();
  await outputOf(post(`jobs/${id}/kill`));
  lab.refresh();
}

export const job = {
  enter(id) {
    shown = { id, tab: "output", output: new Output(encodeURIComponent(id), fail) };
    show(byId("job-result"));
    keepUpdating(shown);
  },

  leave() {
    shown.output.close();
    shown = null;
    show(byId("profile-panel"));
  },

  render() {
    const found = currentJob();
    show(byId("job-title"), baseName(found?.program ?? "") || `Job ${shown.id}`);
    show(byId("job-state"), found && jobState(found));
    byId("stop-job").hidden = !found || Boolean(found.ended);
    byId("run-again").hidden = !shown.local?.form;
    byId("job-panels").hidden = !found;
    const isKnown = shown.local && lab.jobs.items && lab.history.items;
    const nothing = isKnown ? ["No such job is known here. ", h("a", { href: "#/" }, "See the others")] : ["Asking…"];
    show(byId("job-facts"), found ? facts(found) : empty(...nothing));
    if (found) renderPanels(found);
  },
};

for (const tab of TABS) byId(`${tab}-tab`).onclick = () => choose(tab);
byId("job-tabs").onkeydown = (event) => {
  const place = TABS.indexOf(shown.tab);
  const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  choose(TABS.at(next % TABS.length));
};
byId("stop-job").onclick = () => whileBusy(byId("stop-job"), byId("job-result"), stop);
byId("run-again").onclick = () => {
  fillIn(shown.local.form);
  location.hash = "#/start";
};
