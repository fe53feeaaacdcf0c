// The server's API key, and the dialog that shows, opens and deletes experiments.

import { credentials, get, request, storedKey, storedToken } from "./api.js";
import { byId, confirmDeletion, counted, showText } from "./dom.js";
import { forgetExperiment, showingProblems } from "./experiment.js";

const UNITS = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]];

/** Return the server's limits, after asking for its key for as long as it refuses. */
export async function limitsOnceAdmitted() {
  for (;;) {
    try {
      const limits = await get("limits");
      storedKey.set(credentials.key);
      byId("key-form").hidden = true;
      return limits;
    } catch (error) {
      if (error.status !== 401) throw error;
      showText(byId("key-problem"), credentials.key && error.message);
      credentials.key = await enteredKey();
    }
  }
}

function enteredKey() {
  byId("key-form").hidden = false;
  byId("key").select();
  return new Promise((resolve) => {
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      resolve(byId("key").value.trim());
    };
  });
}

export function setUpExperimentDialog(limits) {
  byId("open-experiment").onclick = () => openDialog(limits);
  byId("show-token").onclick = () => {
    Object.assign(byId("own-token"), { hidden: false, value: credentials.token });
    byId("show-token").hidden = true;
    byId("own-token").select();
  };
  byId("experiment").onclose = () => (byId("own-token").value = "");
  byId("join").onsubmit = join;
  byId("destroy").onclick = showingProblems(destroy);
}

function openDialog(limits) {
  const hasOwn = Boolean(credentials.token);
  const [seconds, unit] = UNITS.find(([length]) => length <= limits.expire_after) ?? UNITS.at(-1);
  const life = counted(Math.floor(limits.expire_after / seconds), unit);
  byId("experiment-life").textContent = hasOwn
    ? `Your files and results are kept on the server until you have not used them for ${life}. This browser remembers them.`
    : "An experiment holds your files and results. Yours begins when you choose a network.";
  for (const id of ["experiment-own", "experiment-end", "join-warning"]) byId(id).hidden = !hasOwn;
  [byId("own-token").hidden, byId("show-token").hidden] = [true, false];
  showText(byId("join-problem"), null);
  byId("experiment").showModal();
}

async function join(event) {
  event.preventDefault();
  const token = byId("other-token").value.trim();
  try {
    await request("GET", "experiment", { token });
  } catch (error) {
    return showText(byId("join-problem"), error.message);
  }
  storedToken.set(token);
  startAfresh();
}

async function destroy() {
  const question = "Delete all files and results of this experiment from the server? This cannot be undone.";
  if (!(await confirmDeletion(question))) return;
  byId("experiment").close();
  await request("DELETE", "experiment");
  forgetExperiment();
  startAfresh();
}

function startAfresh() {
  history.replaceState(null, "");
  location.reload();
}
