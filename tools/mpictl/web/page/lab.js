// What is known of the nodes and jobs, kept fresh while the page is in sight.
import { get } from "./api.js";

const PAUSE_MS = 2000;
// Ended jobs change only when the running ones do, but for one that is too short to be seen running.
const ENDED_PAUSE_MS = 15000;

class List {
  items = null;
  error = "";
  #timer = 0;
  #round = 0;

  constructor(path, pause, onChange) {
    Object.assign(this, { path, pause, onChange });
  }

  async refresh(pause = this.pause) {
    this.stop();
    const round = this.#round;
    const answer = await get(this.path).then(
      (items) => ({ items, error: "" }),
      (error) => (error.isLost ? {} : { error: error.message }),
    );
    if (round !== this.#round) return;
    const before = this.items;
    Object.assign(this, answer);
    if (!document.hidden) this.#timer = setTimeout(() => this.refresh(), pause);
    if (before && JSON.stringify(before) !== JSON.stringify(this.items)) this.onChange?.();
    lab.dispatchEvent(new Event("change"));
  }

  stop() {
    clearTimeout(this.#timer);
    ++this.#round;
  }
}

class Lab extends EventTarget {
  site = null;
  nodes = new List("nodes", PAUSE_MS);
  jobs = new List("jobs", PAUSE_MS, () => this.refreshEnded());
  history = new List("history", ENDED_PAUSE_MS);
  // By a console on this machine. Without smpd there is no other history.
  started = new List("started", ENDED_PAUSE_MS);
  #lists = [this.nodes, this.jobs, this.history, this.started];

  refresh() {
    return Promise.all(this.#lists.map((list) => list.refresh()));
  }

  // Twice, since a job leaves one list a moment before it enters the other.
  refreshEnded() {
    this.history.refresh(PAUSE_MS);
    this.started.refresh(PAUSE_MS);
  }

  stop() {
    this.site = null;
    for (const list of this.#lists) list.stop();
  }

  // Newest first.
  get endedJobs() {
    const jobs = new Map();
    for (const job of this.started.items ?? []) if (job.ended) jobs.set(job.id, { user: this.site.user, ...job });
    for (const job of this.history.items ?? []) jobs.set(job.id, { ...jobs.get(job.id), ...job });
    for (const job of this.jobs.items ?? []) jobs.delete(job.id);
    return [...jobs.values()].sort((a, b) => b.ended - a.ended);
  }
}

export const lab = new Lab();

document.addEventListener("visibilitychange", () => !document.hidden && lab.site && lab.refresh());
