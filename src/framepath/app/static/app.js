"use strict";
// No timer, animation or polling belongs here: any page may be open while a run measures.

const byId = (id) => document.getElementById(id);

function followProgress(panel) {
  const events = new EventSource(panel.dataset.events);
  events.onmessage = ({ data }) => {
    const step = JSON.parse(data);
    panel.querySelector("progress").value = step.done;
    byId("step").textContent = step.text;
  };
  events.addEventListener("finished", () => {
    events.close();
    location.reload();
  });
  // Left alone, it would try again every few seconds.
  events.onerror = () => {
    events.close();
    byId("lost").hidden = false;
  };
  // Leaving the page breaks the connection too, which is no news.
  addEventListener("beforeunload", () => events.close());
}

function sayLength(form) {
  const say = () => {
    byId("length").textContent = JSON.parse(form.preset.selectedOptions[0].dataset.lengths)[form.runs.value];
  };
  form.addEventListener("change", say);
  addEventListener("pageshow", say);
}

if (byId("progress")) followProgress(byId("progress"));
if (byId("length")) sayLength(byId("measure"));
// Once framepath has closed, a second click would find nothing to answer it.
byId("closing")?.addEventListener("submit", ({ submitter }) => (submitter.disabled = true));
document.querySelector("[data-select]")?.select();
document.querySelector("[data-confirm]")?.addEventListener("click", (event) => {
  if (!confirm(event.target.dataset.confirm)) event.preventDefault();
});
byId("back")?.addEventListener("click", (event) => {
  if (history.length < 2) return;
  event.preventDefault();
  history.back();
});
