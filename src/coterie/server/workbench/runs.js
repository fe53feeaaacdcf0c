// Step 3: the list of runs, and the outcome of the one that is selected.

import { drawComparison } from "./comparison.js";
import { button, byId, confirmDeletion, counted, element, errorBox, inWords, noteList, redraw } from "./dom.js";
import { drawDownloads } from "./downloads.js";
import {
  addView, drawViews, isActive, isDone, jobById, jobsOf, newestJobOn, removeJob, showingProblems, stateOf,
} from "./experiment.js";
import { unusualSettings } from "./method.js";
import { networkTitle } from "./network.js";
import { jobProgress } from "./progress.js";
import { drawReport } from "./report.js";
import { drawVerdict } from "./verdict.js";

const allRuns = () => jobsOf("run", "consensus", "hierarchy", "clustering");
const selectedRun = () => allRuns().find((run) => run.id === history.state?.run) ?? allRuns().at(-1);

export const setUpRuns = () => addView(draw);

function selectRun(run) {
  history.replaceState({ run: run.id }, ""); // This outlasts a reload, and leaves the address as it is.
  drawViews();
}

/** Select a run that has just been started, and take the person to it. */
export function goToRun(run) {
  selectRun(run);
  byId("results-title").focus({ preventScroll: true });
  byId("results-title").scrollIntoView();
}

function draw() {
  const [runs, run] = [allRuns(), selectedRun()];
  byId("results").hidden = !run;
  const states = runs.map((each) => [stateOf(each), stateOf(newestJobOn("assessment", each.id))]);
  redraw(byId("runs"), [run?.id, states], () => runs.length > 1 && runList(runs, run));
  redraw(byId("outcome"), [stateOf(run)], () => run && outcome(run));

  const finished = isDone(run) ? run : null;
  drawReport(finished);
  drawVerdict(finished);
  drawDownloads(finished);
  drawComparison(finished, runs.filter(isDone), titleOf);
}

/** Name a run by its number and method, and by its network if the runs have several. */
function titleOf(run) {
  const runs = allRuns();
  const hasOthers = runs.some((other) => other.inputs[0] !== run.inputs[0]);
  const network = hasOthers && jobById(run.inputs[0]);
  const details = [run.name || run.kind, ...unusualSettings(run), ...(network ? [networkTitle(network.name)] : [])];
  return `Run ${runs.indexOf(run) + 1}: ${details.join(", ")}`;
}

const communitiesOf = (run) => run.summary.count ?? counted(run.summary.n_communities, "community", "communities");

function runList(runs, selected) {
  const item = (run) => {
    const verdict = newestJobOn("assessment", run.id)?.summary?.verdict;
    const state = isDone(run) ? communitiesOf(run) : isActive(run) ? "In progress" : inWords(run.status);
    const content = [
      element("strong", {}, titleOf(run)),
      element("small", {}, state, verdict && element("span", { class: `badge ${verdict}` }, inWords(verdict))),
    ];
    return element("li", {}, button(content, () => selectRun(run), { id: `run-${run.id}`, "aria-current": String(run === selected) }));
  };
  return element("ul", { class: "runs", "aria-label": "Runs" }, runs.map(item));
}

function outcome(run) {
  if (isActive(run)) return jobProgress(run, "Finding communities");
  const notesOnNetwork = jobById(run.inputs[0]).summary.notes ?? [];
  const title = isDone(run) ? communitiesOf(run) : run.error ? "No result" : "This run was cancelled";
  const confirmRemoval = showingProblems(async () => {
    if (!isDone(run) || (await confirmDeletion("Remove this run and its results?"))) await removeJob(run);
  });
  const remove = button("Remove this run", confirmRemoval, { class: "quiet" });
  return [
    element("div", { class: "headline" }, element("h3", {}, title), remove),
    run.error && errorBox(`${run.name} could not finish`, run.error.python_message ?? run.error.message),
    run.summary?.largest && sizeBar(run.summary),
    run.summary?.sentence && element("p", { class: "hint" }, run.summary.sentence),
    noteList(run.summary?.notes?.filter((note) => ![...notesOnNetwork, run.summary.sentence].includes(note))),
  ];
}

/** Draw the largest communities as parts of one bar, in the colors that the report gives them. */
function sizeBar({ largest, n_memberships }) {
  const rest = n_memberships - largest.reduce((sum, { size }) => sum + size, 0);
  const parts = [...largest, ...(rest > 0 ? [{ size: rest, color: "#d5d2de" }] : [])].map(({ size, color }) => {
    const part = element("span", { title: counted(size, "member") });
    Object.assign(part.style, { flexGrow: size, background: color });
    return part;
  });
  const label = `Sizes of the largest communities: ${largest.map(({ size }) => size).join(", ")}`;
  return element("div", { class: "sizes", role: "img", "aria-label": label }, parts);
}
