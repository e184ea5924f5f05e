// A window onto a job's output. It holds a few pages, and moves as the reader scrolls or the job prints.
import { get, post } from "./api.js";
import { byId, h, show } from "./dom.js";
import { size } from "./format.js";

// A page at the far end is dropped once the others hold this much.
const ENOUGH_LINES = 3000;
const ENOUGH_BYTES = 192 * 1024;
// Small pieces are added to the last page while it is shorter than this.
const SMALL_PAGE_BYTES = 2048;
// A reader who follows the end, and is further behind than this, skips to it.
const MOST_BYTES_BEHIND = 64 * 1024;
const NEAR_PIXELS = 600;
// Colours and cursor movements, which only a terminal understands.
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]/g;

const box = byId("output");
const pixelsBelow = () => box.scrollHeight - box.scrollTop - box.clientHeight;

function areEnough(pages) {
  const lines = pages.reduce((sum, page) => sum + page.lines, 0);
  return lines >= ENOUGH_LINES || (pages.length > 0 && pages.at(-1).to - pages[0].from >= ENOUGH_BYTES);
}

export class Output {
  #path;
  #pages = [];
  #size = 0;
  #follows = true;
  #isOpen = true;
  #work = Promise.resolve();
  #isMoving = false;

  constructor(job, onError) {
    this.#path = `jobs/${job}/output`;
    this.onError = onError;
    box.replaceChildren();
    show(byId("output-place"));
    box.onscroll = () => this.#scrolled();
    byId("output-start").onclick = () => this.#queue(() => this.#jump(false));
    byId("output-end").onclick = () => this.#queue(() => this.#jump(true));
    byId("output-save").onclick = () => this.#queue(() => this.#save());
  }

  close() {
    this.#isOpen = false;
  }

  update() {
    return this.#queue(async () => {
      if (this.#pages.length === 0) return this.#jump(true);
      await this.#extendUpwards();
      const page = await this.#fetch(`/from/${this.#to}`);
      if (this.#follows && this.#size - page.to > MOST_BYTES_BEHIND) return this.#jump(true);
      if (this.#follows || pixelsBelow() < NEAR_PIXELS) this.#append(page);
    });
  }

  get #to() {
    return this.#pages.at(-1).to;
  }

  // One at a time, since each starts from where the last has left the window.
  #queue(step) {
    this.#work = this.#work
      .then(step)
      .then(() => this.#describe())
      .catch((error) => this.#isOpen && !error.isLost && this.onError(error));
    return this.#work;
  }

  async #fetch(where) {
    const page = await get(this.#path + where);
    if (!this.#isOpen) throw new Error("Another job is shown by now.");
    this.#size = page.size;
    const lines = page.text.split("\n").length - 1;
    return { from: page.from, to: page.to, lines, element: h("span", {}, page.text.replace(ESCAPES, "")) };
  }

  async #jump(toEnd) {
    const page = await this.#fetch(toEnd ? "" : "/from/0");
    this.#pages = page.to > page.from ? [page] : [];
    box.replaceChildren(...this.#pages.map(({ element }) => element));
    this.#follows = toEnd;
    box.scrollTop = toEnd ? box.scrollHeight : 0;
  }

  #append(page) {
    if (page.to === page.from) return;
    const last = this.#pages.at(-1);
    if (last.to - last.from < SMALL_PAGE_BYTES) {
      last.element.append(...page.element.childNodes);
      last.element.normalize();
      Object.assign(last, { to: page.to, lines: last.lines + page.lines });
    } else {
      this.#pages.push(page);
      box.append(page.element);
    }
    while (areEnough(this.#pages.slice(1))) this.#keepingPlace(() => this.#pages.shift().element.remove());
    if (!this.#follows) return;
    box.scrollTop = box.scrollHeight;
    if (page.to < this.#size) this.update();
  }

  async #extendUpwards() {
    const { from } = this.#pages[0];
    if (from === 0 || box.clientHeight === 0 || box.scrollTop >= NEAR_PIXELS) return;
    const page = await this.#fetch(`/before/${from}`);
    this.#pages.unshift(page);
    this.#keepingPlace(() => box.prepend(page.element));
    while (areEnough(this.#pages.slice(0, -1))) this.#pages.pop().element.remove();
  }

  // For a change above what is in view.
  #keepingPlace(change) {
    const below = pixelsBelow();
    change();
    box.scrollTop = box.scrollHeight - box.clientHeight - below;
  }

  async #scrolled() {
    if (this.#pages.length === 0 || box.clientHeight === 0) return;
    this.#follows = pixelsBelow() < 4 && (this.#follows || this.#to === this.#size);
    if (this.#isMoving || this.#follows) return;
    this.#isMoving = true;
    await this.#queue(async () => {
      await this.#extendUpwards();
      if (pixelsBelow() < NEAR_PIXELS && this.#to < this.#size) this.#append(await this.#fetch(`/from/${this.#to}`));
    });
    this.#isMoving = false;
  }

  #describe() {
    const shown = this.#pages.length > 0 ? this.#to - this.#pages[0].from : 0;
    const isAll = this.#size - shown < 4;
    show(byId("output-place"), isAll ? size(this.#size) : `${size(shown)} of ${size(this.#size)}. Scroll for more.`);
  }

  async #save() {
    h("a", { href: (await post(`${this.#path}-link`)).address, download: "output" }).click();
  }
}
