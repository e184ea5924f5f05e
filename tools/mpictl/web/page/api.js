// Requests to the console. Local storage, unlike a cookie, is kept apart for each port.

const SECRET = "secret";

// Has the events "locked", "lost" and "reached".
export const connection = new EventTarget();

async function request(method, path, fields) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(SECRET)}`, "Content-Type": "application/json" };
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, { method, headers, body: fields && JSON.stringify(fields) });
    answer = await response.json();
  } catch {
    connection.dispatchEvent(new Event("lost"));
    throw Object.assign(new Error("The console does not answer."), { isLost: true });
  }
  connection.dispatchEvent(new Event("reached"));
  if (response.ok) return answer;
  if (response.status === 401 && path !== "session") connection.dispatchEvent(new Event("locked"));
  throw Object.assign(new Error(answer.error), { field: answer.field });
}

export const get = (path) => request("GET", path);
export const post = (path, fields = {}) => request("POST", path, fields);

// The output of a command that must succeed.
export async function outputOf(answer) {
  const { status, output } = await answer;
  if (status !== 0) throw new Error(output || `The command has ended with status ${status}.`);
  return output;
}

export async function openSession(token) {
  localStorage.setItem(SECRET, (await post("session", { token })).secret);
}
