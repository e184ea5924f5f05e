// Numbers, times and names as text.

const twoDigits = (value) => String(value).padStart(2, "0");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const baseName = (path) => path.split(/[\\/]/).pop() || path;

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${twoDigits(whole % 60)} s`;
  return `${Math.floor(whole / 3600)} h ${twoDigits(Math.floor(whole / 60) % 60)} min`;
}

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}

export function timestamp(date) {
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  const time = [date.getHours(), date.getMinutes(), date.getSeconds()];
  return [day, time].map((parts) => parts.map(twoDigits).join("")).join("-");
}

export function size(bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${(bytes / 1024 ** power).toFixed(1)} ${["KiB", "MiB", "GiB"][power - 1]}`;
}

// Of nodes or users.
export const withRanks = (items) => items.map(({ name, ranks }) => `${name} (${ranks})`).join(", ");

// pc01, pc02 and pc03 become pc[01-03], also with the same slots after each.
export function hostRanges(names) {
  const runs = [];
  for (const name of names) {
    const [, stem = name, digits = "", slots = ""] = name.match(/^([^:]*?)(\d+)(:\d+)?$/) ?? [];
    const run = runs.at(-1);
    const isAlike = digits && run?.last && run.stem === stem && run.slots === slots;
    if (isAlike && digits === String(Number(run.last) + 1).padStart(run.first.length, "0")) run.last = digits;
    else runs.push({ stem, first: digits, last: digits, slots });
  }
  const spelling = ({ stem, first, last, slots }) => stem + (first === last ? first : `[${first}-${last}]`) + slots;
  return runs.map(spelling).join(", ");
}
