// The form that starts a job. The console makes the command line, so what is shown is what runs.
import { post } from "./api.js";
import { byId, h, show } from "./dom.js";
import { counted, timestamp } from "./format.js";
import { lab } from "./lab.js";
import { takesJobs, total } from "./states.js";
import { whileBusy } from "./widgets.js";

const TEXTS = ["program", "arguments", "folder", "ranks", "hosts"];
const DRAFT = "draft";

const hints = Object.fromEntries(TEXTS.map((name) => [name, byId(`${name}-hint`).textContent]));
let mistake = null;
let reportName = "";
let previewRound = 0;

function values() {
  const texts = Object.fromEntries(TEXTS.map((name) => [name, byId(name).value]));
  return { ...texts, wait: byId("wait").checked, report: byId("profile").checked ? reportName : "" };
}

export function fillIn(form) {
  for (const name of TEXTS) byId(name).value = form[name] ?? "";
  byId("wait").checked = Boolean(form.wait);
  byId("profile").checked = Boolean(form.report);
}

async function preview() {
  const round = ++previewRound;
  sessionStorage.setItem(DRAFT, JSON.stringify(values()));
  const answer = await post("command-line", values()).catch((error) => error);
  if (round !== previewRound) return;
  // A field that is still empty is no mistake yet.
  mistake = answer.field && byId(answer.field)?.value ? answer : null;
  show(byId("preview"), answer.text ?? h("span", { class: "faint" }, answer.message));
  byId("copy-preview").disabled = !answer.text;
  show(byId("copy-preview"), "Copy");
  start.render();
}

async function submit() {
  try {
    const { id } = await post("jobs", values());
    lab.refresh();
    location.hash = `#/jobs/${id}`;
  } catch (error) {
    if (!TEXTS.includes(error.field)) throw error;
    ++previewRound;
    mistake = error;
    start.render();
    byId(error.field).focus();
  }
}

function freeSlots() {
  if (!lab.nodes.items) return "";
  const free = total(lab.nodes.items.filter(takesJobs), (node) => Math.max(0, node.slots - node.load));
  return ` ${counted(free, "slot")} ${free === 1 ? "is" : "are"} free now.`;
}

export const start = {
  enter() {
    reportName = `profile-${timestamp(new Date())}.html`;
    byId("folder").placeholder = lab.site.folder;
    show(byId("start-result"));
    preview();
  },

  render() {
    for (const name of TEXTS) {
      const isWrong = mistake?.field === name;
      byId(name).setAttribute("aria-invalid", isWrong);
      show(byId(`${name}-hint`), isWrong ? mistake.message : hints[name] + (name === "ranks" ? freeSlots() : ""));
    }
  },
};

if (sessionStorage.getItem(DRAFT)) fillIn(JSON.parse(sessionStorage.getItem(DRAFT)));
byId("job-form").oninput = preview;
byId("job-form").onsubmit = (event) => {
  event.preventDefault();
  whileBusy(byId("start-job"), byId("start-result"), submit);
};
byId("copy-preview").onclick = async () => {
  await navigator.clipboard.writeText(byId("preview").textContent);
  show(byId("copy-preview"), "Copied");
};
