// Step 1: choosing files, and showing what was read from them.

import { sendFile } from "./api.js";
import { button, byId, counted, element, errorBox, inWords, noteList, number, redraw, table } from "./dom.js";
import {
  addJob, addView, drawViews, ended, ensureExperiment, isActive, isDone, isNeeded, jobById, jobsOf, removeJob,
  showingProblems, startJob, stateOf,
} from "./experiment.js";
import { jobProgress, progressBox, setProgress } from "./progress.js";
import { formValuesOf, optionsForm, previewOf, previewTable, queryOf, withOptionButtons, withoutNodeOptions } from "./reading.js";

const MOST_EXAMPLE_BUTTONS = 8;

let server; // Its networks, formats and limits.
let sending = null; // The transfer in progress: its title, and the controller that aborts it.
let waitingNodes = null; // The id of a table of nodes that came before any network.
let previews = { networkId: null };

export const newestNetwork = () => jobsOf("upload", "selection").at(-1);
export const isSending = () => sending !== null;
export const networkTitle = (name) => (name.includes(".") ? name : inWords(name));

export function setUpNetwork(facts) {
  server = facts;
  acceptFiles("edges", (fileId) => readNetwork({ file: fileId, nodes: waitingNodes ?? nodesToKeep() }, {}));
  acceptFiles("nodes", useNodeTable);
  // A file that misses the two areas would otherwise replace this page.
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => event.preventDefault());
  addView(draw);
}

/** A corrected file goes with the same table of nodes. A file of another name is another network. */
function nodesToKeep() {
  const network = newestNetwork();
  return network && (!isDone(network) || network.name === jobsOf("file").at(-1).name) ? network.options.nodes : null;
}

function acceptFiles(role, use) {
  const [area, input] = [byId(`${role}-drop`), byId(`${role}-file`)];
  const take = showingProblems(async (files) => {
    if (files.length > 1) throw new Error("Drop one file at a time: the connections on the first area, and the table of nodes on the second.");
    if (sending) throw new Error("Another file is still being sent. Wait for it, or cancel it.");
    if (files.length === 1) await storeAndUse(files[0], use);
  });
  input.onchange = () => {
    take([...input.files]);
    input.value = ""; // Otherwise, choosing the same file after correcting it would go unnoticed.
  };
  area.ondragover = () => area.classList.add("over");
  area.ondragleave = () => area.classList.remove("over");
  area.ondrop = (event) => {
    area.classList.remove("over");
    take([...event.dataTransfer.files]);
  };
}

async function storeAndUse(file, use) {
  if (file.size > server.limits.upload_size) {
    throw new Error(`${file.name} is larger than this server's limit of ${number(server.limits.upload_size)} bytes.`);
  }
  sending = { title: `Sending ${file.name}`, controller: new AbortController() };
  drawViews();
  try {
    await ensureExperiment();
    const onProgress = (sent) => setProgress(byId("sending"), "Sending", sent, file.size);
    const job = await sendFile(file, onProgress, sending.controller.signal);
    const stored = job && (await ended(addJob(job)));
    if (stored?.error) throw new Error(stored.error.message);
    if (isDone(stored) && !sending.controller.signal.aborted) await use(stored.id);
  } finally {
    sending = null;
    drawViews();
  }
}

const sourcesOf = (job) => ({ example: job.kind === "selection" ? job.name : null, file: job.options.file, nodes: job.options.nodes });
const canReadAgain = (job) => job.kind === "selection" || Boolean(jobById(job.options.file));

async function useNodeTable(fileId) {
  const network = newestNetwork();
  if (!network || !canReadAgain(network)) waitingNodes = fileId;
  else await readNetwork({ ...sourcesOf(network), nodes: fileId }, withoutNodeOptions(formValuesOf(network)));
}

async function readNetwork({ example, file, nodes }, values) {
  const earlier = newestNetwork();
  await startJob(example ? `networks/${encodeURIComponent(example)}` : "networks", { file, nodes, ...queryOf(values) });
  waitingNodes = null;
  if (!earlier || isNeeded(earlier) || !canReadAgain(earlier)) return;
  await removeJob(earlier); // No run uses it, and the page cannot go back to it.
  for (const stored of earlier.inputs.map(jobById)) if (stored && !isNeeded(stored)) await removeJob(stored);
}

function draw() {
  const network = newestNetwork();
  byId("welcome").hidden = Boolean(network);
  byId("network").classList.toggle("started", Boolean(network));
  drawDropArea("edges", network && networkTitle(network.name));
  drawDropArea("nodes", jobById(waitingNodes ?? network?.options.nodes)?.name);
  redraw(byId("examples"), [Boolean(network)], () => examples(Boolean(network)));
  redraw(byId("network-state"), [sending?.title, stateOf(network)], () => state(network));

  const hasEnded = Boolean(network) && !isActive(network) && !sending;
  if (hasEnded && previews.networkId !== network.id) loadPreviews(network);
  redraw(byId("network-reading"), [hasEnded, network?.id, Boolean(previews.edges)], () => hasEnded && previews.edges && reading(network));
}

function drawDropArea(role, name) {
  const area = byId(`${role}-drop`);
  area.querySelector(".drop-name").textContent = name ?? "";
  area.querySelector(".drop-action").textContent = name ? "Change" : newestNetwork() ? "Add" : "Choose or drop a file";
}

function examples(hasNetwork) {
  const read = showingProblems((example) => readNetwork({ example, nodes: waitingNodes }, {}));
  const chips = server.networks.map((name) => button(networkTitle(name), () => read(name), { class: "chip" }));
  if (!hasNetwork && chips.length <= MOST_EXAMPLE_BUTTONS) return [element("span", { class: "hint" }, "No file at hand? Try an example:"), chips];
  return element("details", {}, element("summary", {}, "Use an example instead"), element("div", { class: "examples" }, chips));
}

async function loadPreviews(network) {
  const own = (previews = { networkId: network.id });
  const { file, nodes } = network.options;
  const values = formValuesOf(network);
  [own.edges, own.nodes] = await Promise.all([previewOf(file, values, "edges"), previewOf(nodes, values, "nodes")]);
  drawViews();
}

const readAgain = (network) =>
  showingProblems((changes) => readNetwork(sourcesOf(network), { ...formValuesOf(network), ...changes }));

function state(network) {
  if (sending) return progressBox(sending.title, button("Cancel", () => sending.controller.abort()), { id: "sending" });
  if (!network) return null;
  if (isActive(network)) return jobProgress(network, `Reading ${networkTitle(network.name)}`);
  if (network.status === "cancelled") return element("p", {}, "Reading was cancelled.");
  const advice = (text) => withOptionButtons(text, readAgain(network));
  if (network.error) {
    const remedy = element("p", { class: "hint" }, "Make your choices below, or correct the file and choose it again above.");
    return [errorBox("This file needs your help", advice(network.error.message)), remedy];
  }
  return [facts(network.summary), noteList(network.summary.notes?.map(advice))];
}

function facts(summary) {
  const fact = (value, label) => element("div", {}, element("dt", {}, label), element("dd", {}, value));
  const attributes = summary.node_attributes ?? [];
  return element(
    "dl",
    { class: "facts" },
    "n_graphs" in summary ? fact(number(summary.n_graphs), "layers or snapshots") : fact(number(summary.n_nodes), "nodes"),
    fact(number(summary.n_edges), "connections"),
    "directed" in summary && fact(summary.directed ? "One way" : "Both ways", "direction"),
    "weighted" in summary && fact(summary.weighted ? "Weighted" : "All equal", "strength"),
    attributes.length > 0 && fact(counted(attributes.length, "column"), `about the nodes: ${attributes.slice(0, 4).join(", ")}${attributes.length > 4 ? ", …" : ""}`),
  );
}

function reading(network) {
  const { edges, nodes } = previews;
  const used = network.summary?.columns ?? {};
  const firstEdges = network.summary?.first_edges;
  const values = formValuesOf(network);
  const hasNodes = Boolean(network.options.nodes) || edges.sheets?.length > 1;
  const removeNodes = showingProblems(() => readNetwork({ ...sourcesOf(network), nodes: null }, withoutNodeOptions(formValuesOf(network))));
  return element(
    "details",
    { open: !isDone(network) },
    element("summary", { id: "reading-summary" }, "See the first rows, or choose the columns"),
    edges.columns?.length
      ? previewTable(`The first rows of ${network.name}`, edges, used)
      : firstEdges && table("The first connections", ["From", "To", "Strength"].slice(0, firstEdges[0].length), firstEdges),
    nodes.columns?.length > 0 && previewTable(`The first rows of ${jobById(network.options.nodes).name}`, nodes, { node_id: values.node_id, node_name: values.node_name }),
    network.options.nodes && element("p", {}, button("Leave out the table of nodes", removeNodes, { class: "chip" })),
    canReadAgain(network) &&
      optionsForm({ values, used, edges, nodes, hasNodes, formats: server.formats, submit: readAgain(network) }),
  );
}
