// The import page's drop zone and upload progress. Without this, the form is sent as any other.

const form = document.getElementById("import");
const [filesInput, folderInput, chosenLine, sending, problem] = [
  "id_uploads", "folder", "chosen", "sending", "problem",
].map((id) => document.getElementById(id));
const [bar, status] = [sending.querySelector("progress"), sending.querySelector("span")];

// The server keeps each loose file open, and drops the folders from its name. A zip avoids both.
const MOST_LOOSE_FILES = 100;
const MOST_ZIPPED_FILES = 0xffff;
const chosen = new Map(); // Files by path.

function choose(pairs) {
  for (const [path, file] of pairs) {
    let free = path;
    const isOther = (known) => known && (known.size !== file.size || known.lastModified !== file.lastModified);
    for (let n = 2; isOther(chosen.get(free)); n++) free = `${n}/${path}`;
    chosen.set(free, file);
  }
  const tops = [...new Set([...chosen.keys()].map((path) => path.split("/")[0]))];
  const bytes = [...chosen.values()].reduce((sum, file) => sum + file.size, 0);
  const names = tops.slice(0, 5).join(", ") + (tops.length > 5 ? ", …" : "");
  const files = `${chosen.size.toLocaleString("en")} ${chosen.size === 1 ? "file" : "files"}`;
  chosenLine.querySelector("span").textContent = `${files}, ${megabytes(bytes)}: ${names}`;
  chosenLine.hidden = !chosen.size;
}

function megabytes(bytes) {
  return `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
}

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...then) => entry.file(...then))]];
  const [reader, found] = [entry.createReader(), []];
  // Each call gives only the next hundred or so.
  for (let some; (some = await new Promise((...then) => reader.readEntries(...then))).length; ) {
    found.push(...(await Promise.all(some.map(filesUnder))));
  }
  return found.flat();
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

async function crc32(file) {
  let crc = -1;
  for (let start = 0; start < file.size; start += 1 << 23) {
    const bytes = new Uint8Array(await file.slice(start, start + (1 << 23)).arrayBuffer());
    for (let n = 0; n < bytes.length; n++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[n]) & 255];
  }
  return ~crc;
}

// Uncompressed, so it only points to the files. With no dates, the same files give the same bytes.
async function zip(pairs) {
  const wide = (number) => [number & 0xffff, number >>> 16];
  const [members, index] = [[], []];
  let offset = 0;
  for (const [n, [path, file]] of pairs.entries()) {
    show("Packing the files", n, pairs.length);
    const name = new TextEncoder().encode(path);
    const size = wide(file.size);
    const facts = [20, 0x800, 0, 0, 33, ...wide(await crc32(file)), ...size, ...size, name.length, 0];
    members.push(Uint16Array.of(...wide(0x04034b50), ...facts), name, file);
    index.push(Uint16Array.of(...wide(0x02014b50), 20, ...facts, 0, 0, 0, 0, 0, ...wide(offset)), name);
    offset += 30 + name.length + file.size;
  }
  const [listing, count] = [new Blob(index), pairs.length];
  const end = Uint16Array.of(...wide(0x06054b50), 0, 0, count, count, ...wide(listing.size), ...wide(offset), 0);
  return new Blob([...members, listing, end]);
}

async function uploads() {
  const all = [...chosen].sort(([a], [b]) => (a < b ? -1 : 1));
  const limit = Number(form.dataset.mostBytes);
  if (all.length >= MOST_ZIPPED_FILES || all.reduce((sum, [, file]) => sum + file.size, 0) > limit) {
    const files = MOST_ZIPPED_FILES.toLocaleString("en");
    throw new Error(`One upload can have ${files} files and ${limit / 1e9} GB. Import them in parts.`);
  }
  const isZip = ([path]) => /^[^/]*\.zip$/i.test(path);
  const rest = all.filter((pair) => !isZip(pair));
  if (rest.length <= MOST_LOOSE_FILES && !rest.some(([path]) => path.includes("/"))) return all;
  // The server reads each folder that was dropped on its own, as the command does.
  const given = new Set(rest.map(([path]) => path.replace(/\/.*/s, "/")));
  const listing = [".given", new Blob([[...given].join("\0")])];
  return [...all.filter(isZip), ["files.zip", await zip([listing, ...rest])]];
}

function show(stage, done, total) {
  status.textContent = stage;
  if (done < total) bar.value = done / total;
  else bar.removeAttribute("value");
}

// fetch() cannot tell how much has been sent.
function send(data) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "document";
    request.upload.onprogress = ({ loaded, total }) => {
      const stage = loaded < total ? `Uploading: ${megabytes(loaded)} of ${megabytes(total)}` : "Storing the upload";
      show(stage, loaded, total);
    };
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The upload was cut off. Press Import again: nothing is added twice."));
    request.send(data);
  });
}

function reasonOf({ response, status }) {
  const reasons = [...(response?.querySelectorAll(".errorlist li, main > h1:first-child + p") ?? [])];
  if (status === 413) return "The web server does not take an upload this large. Import the files in parts.";
  return reasons.map((reason) => reason.textContent).join(" ") || `The server answered with error ${status}.`;
}

function setBusy(isBusy) {
  sending.hidden = !isBusy;
  for (const button of form.querySelectorAll("button")) button.disabled = isBusy;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!sending.hidden) return;
  const data = new FormData(form);
  data.delete(filesInput.name);
  problem.hidden = true;
  setBusy(true);
  try {
    for (const [name, file] of await uploads()) data.append(filesInput.name, file, name);
    const reply = await send(data);
    if (new URL(reply.responseURL).pathname === location.pathname) throw new Error(reasonOf(reply));
    sending.hidden = true;
    location.assign(reply.responseURL);
  } catch (error) {
    complain(error);
    setBusy(false);
  }
});

function complain(error) {
  problem.textContent = error.message;
  problem.hidden = false;
}

for (const input of [filesInput, folderInput]) {
  const take = () => {
    choose([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
  input.addEventListener("change", take);
  take(); // Files may have been chosen before this script came.
}

for (const button of form.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.opens).click());
}

chosenLine.querySelector("button").addEventListener("click", () => {
  chosen.clear();
  choose([]);
});

// Anywhere on the page: a file that missed the zone would otherwise replace the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type !== "drop" || !sending.hidden) return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : [[file.name, file]];
    });
    Promise.all(dropped).then((lists) => choose(lists.flat()), complain);
  });
}

addEventListener("beforeunload", (event) => sending.hidden || event.preventDefault());
addEventListener("pageshow", () => setBusy(false));

document.getElementById("plain-choice").hidden = true;
document.getElementById("drop").hidden = false;
