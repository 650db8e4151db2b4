"use strict";
// The library's pages. As in app.js, whose helpers it uses, no timer or polling belongs here.

// What is tried of a folder's files. A file that is chosen by itself is always tried.
const WANTED = /\.(csv|json|tsv|txt|framepath)$/i;
const EDGE_PX = 16;

function explainTicks(form) {
  const boxes = [...form.querySelectorAll("[name=entry]")];
  const said = byId("ticked");
  const hint = said.textContent;
  let latest = 0;
  const show = (answer) => {
    said.textContent = answer.text;
    said.classList.toggle("refused", Boolean(answer.refused));
    byId("compare").disabled = !answer.comparable;
    byId("compare").name = answer.one_name ? "apart" : "";
    byId("pool").hidden = !answer.one_name;
  };
  const update = async () => {
    const ticked = boxes.filter((box) => box.checked);
    const turn = ++latest;
    for (const button of form.querySelectorAll(".tools button")) button.disabled = !ticked.length;
    byId("compare").disabled = true;
    if (!ticked.length) return show({ text: hint });
    const query = new URLSearchParams(ticked.map((box) => ["entry", box.value]));
    const answer = await fetch(`ticked?${query}`)
      .then((reply) => reply.json())
      .catch(() => ({ text: "framepath is measuring, or has been closed. Reload this page.", refused: true }));
    if (turn === latest) show(answer);
  };
  form.addEventListener("change", update);
  form.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-repeats], [data-group]")) return;
    const side = target.closest(".entry")?.querySelector("input").dataset.side;
    const own = boxes.filter((box) => (side ? box.dataset.side === side : target.closest("section").contains(box)));
    const tick = own.some((box) => !box.checked);
    for (const box of own) box.checked = tick;
    update();
  });
  addEventListener("pageshow", update);
}

async function filesIn(entry) {
  const ask = (method, of) => new Promise((resolve, reject) => of[method](resolve, reject));
  if (entry.isFile) return WANTED.test(entry.name) ? [named(await ask("file", entry), entry.fullPath.slice(1))] : [];
  const reader = entry.createReader();
  const files = [];
  // A folder is read in batches, until an empty one.
  for (let batch; (batch = await ask("readEntries", reader)).length; ) {
    for (const inner of batch) if (!inner.name.startsWith(".")) files.push(...(await filesIn(inner)));
  }
  return files;
}

const named = (file, path) => new File([file], path);

function takeFiles(form) {
  const input = form.elements.files;
  const say = (text) => {
    byId("adding").textContent = text;
    form.scrollIntoView();
  };
  const send = (files) => {
    const { maxBytes, maxFiles } = form.dataset;
    if (!files.length) return say("That holds no game's log and no result.");
    if (files.length > maxFiles || files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
      input.value = "";
      return say(`That is too much at once. Add at most ${maxFiles} files, of ${maxBytes / 2 ** 30} GB in all.`);
    }
    const chosen = new DataTransfer();
    for (const file of files) chosen.items.add(file);
    input.files = chosen.files;
    say(`Reading ${files.length} file${files.length === 1 ? "" : "s"}…`);
    form.submit();
  };
  const show = (dragging) => document.documentElement.classList.toggle("dragging", dragging);
  input.addEventListener("change", () => input.files.length && send([...input.files]));
  byId("folder").addEventListener("change", ({ target }) => {
    const files = [...target.files].filter((file) => WANTED.test(file.name) && !file.webkitRelativePath.includes("/."));
    send(files.map((file) => named(file, file.webkitRelativePath)));
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    show(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || show(false));
  addEventListener("drop", async (event) => {
    event.preventDefault();
    show(false);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : [item.getAsFile()]));
    try {
      if (items.length) send((await Promise.all(found)).flat());
    } catch {
      say("That folder can't be read. Choose its files instead.");
    }
  });
}

function followGrid(form) {
  const inUse = new Set(JSON.parse(form.dataset.inUse).map((cell) => JSON.stringify(cell)));
  const sections = [...form.querySelectorAll(".cell")];
  const heading = (row, text) => row.append(Object.assign(document.createElement("th"), { textContent: text }));
  const update = () => {
    const cells = sections.map((section) => ["game", "label"].map((name) => section.querySelector(`[name=${name}]`).value.trim()));
    sections.forEach((section, at) => (section.querySelector(".joins").hidden = !inUse.has(JSON.stringify(cells[at]))));
    for (const option of form.querySelectorAll("[data-moves]")) option.textContent = `Move to ${cells[option.value].filter(Boolean).join(", ")}`;
    const kept = [...form.querySelectorAll("[name=file]:checked")].map((box) => {
      const own = cells[sections.indexOf(box.closest(".cell"))];
      const place = box.closest(".dropped").querySelector("select")?.value;
      return place === "own" ? [own[0], "Kept apart"] : (cells[place] ?? own);
    });
    const [games, settings] = [0, 1].map((at) => [...new Set(kept.map((cell) => cell[at]))]);
    const table = document.createElement("table");
    const head = table.insertRow();
    for (const text of ["Files", ...settings]) heading(head, text);
    for (const game of games) {
      const row = table.insertRow();
      heading(row, game || "Not a game");
      for (const setting of settings) row.insertCell().textContent = kept.filter((cell) => cell[0] === game && cell[1] === setting).length || "none";
    }
    byId("overview").replaceChildren(table);
    byId("overview").hidden = byId("keep").disabled = !kept.length;
  };
  form.addEventListener("input", update);
  form.elements.owner.addEventListener("input", () => (byId("other").checked = true));
  update();
}

function trimOnChart(form) {
  const chart = form.querySelector("svg");
  const { from_s: from, to_s: to } = form.elements;
  const end = Number(chart.dataset.end);
  const draw = () => {
    const x = (input) => (chart.viewBox.baseVal.width * Math.max(input.value, 0)) / end;
    byId("before").setAttribute("width", x(from));
    byId("after").setAttribute("x", x(to));
    for (const cut of chart.querySelectorAll(".cut")) cut.remove();
    for (const button of form.querySelectorAll("button")) button.classList.toggle("main", button.value === "range");
    to.setCustomValidity(Number(to.value) > Number(from.value) ? "" : "The end must be after the start.");
  };
  const secondAt = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    return Math.min(Math.max(Number((((clientX - left) / width) * end).toFixed(2)), 0), end);
  };
  let anchor = null;
  chart.addEventListener("pointerdown", (event) => {
    const at = secondAt(event);
    const near = (input) => (Math.abs(input.value - at) / end) * chart.getBoundingClientRect().width < EDGE_PX;
    // A drag from an edge moves that edge, and any other marks a new range.
    anchor = near(from) && from.value > 0 ? Number(to.value) : near(to) && to.value < end ? Number(from.value) : at;
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener("pointermove", (event) => {
    const at = secondAt(event);
    if (anchor === null || at === anchor) return;
    [from.value, to.value] = [Math.min(anchor, at), Math.max(anchor, at)];
    draw();
  });
  chart.addEventListener("lostpointercapture", () => (anchor = null));
  for (const input of [from, to]) input.addEventListener("input", draw);
}

if (byId("entries")) explainTicks(byId("entries"));
if (byId("add")) takeFiles(byId("add"));
if (byId("grid")) followGrid(byId("grid"));
if (byId("trim")) trimOnChart(byId("trim"));
for (const select of document.querySelectorAll("[data-at-once] select")) select.addEventListener("change", () => select.form.submit());
