// Opens the session, and shows the view that the address names.
import { connection, get, openSession } from "./api.js";
import { byId, show } from "./dom.js";
import { job } from "./job.js";
import { lab } from "./lab.js";
import { nodes } from "./nodes.js";
import { overview } from "./overview.js";
import { start } from "./start.js";
import { notice } from "./widgets.js";

// Each has render(), and may have enter(operand) and leave().
const VIEWS = { overview, start, nodes, job, locked: { render() {} } };

let current = null;
let refusal = "";

function display(name, operand) {
  const isFirst = !current;
  current?.leave?.();
  current = VIEWS[name];
  for (const other in VIEWS) byId(other).hidden = other !== name;
  byId("views").hidden = name === "locked";
  for (const link of byId("views").children) link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  current.enter?.(operand);
  current.render();
  const heading = byId(name).querySelector("h1");
  document.title = `${heading.textContent} · Tessera`;
  if (!isFirst) heading.focus();
}

async function navigate() {
  const token = location.hash.match(/^#token=(.*)/)?.[1];
  if (token) {
    history.replaceState(null, "", "#/");
    refusal = await openSession(token).then(() => "", (error) => error.message);
  }
  if (!lab.site) {
    lab.site = await get("site").catch(() => null);
    if (!lab.site) return;
    show(byId("identity"), `${lab.site.user} on ${lab.site.host}`, lab.site.administrator && " · administrator");
    lab.refresh();
  }
  const [, name, operand] = location.hash.split("/");
  if (name === "jobs" && operand) display("job", operand);
  else display(name === "start" || name === "nodes" ? name : "overview");
}

connection.addEventListener("locked", () => {
  lab.stop();
  show(byId("identity"));
  show(byId("locked-reason"), refusal || "It opens with the address that mpictl web prints, which works once.");
  display("locked");
});
connection.addEventListener("lost", () => {
  const text = "The console does not answer, so this page is out of date. Jobs go on. If mpictl web has ended, run it again.";
  show(byId("connection"), notice("bad", text));
});
connection.addEventListener("reached", () => show(byId("connection")));
lab.addEventListener("change", () => current?.render());
addEventListener("hashchange", navigate);
navigate();
