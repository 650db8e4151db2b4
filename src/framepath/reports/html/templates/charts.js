"use strict";

// Figures name their colours by CSS variable, so that one figure serves both themes.
function themed(value) {
  const style = getComputedStyle(document.documentElement);
  const resolve = (key, own) => (key.endsWith("color") ? style.getPropertyValue(own).trim() : own);
  return JSON.parse(JSON.stringify(value), resolve);
}

const touch = matchMedia("(pointer: coarse)").matches;
const axis = { gridcolor: "--rule", zerolinecolor: "--rule", linecolor: "--rule", automargin: true, title: { standoff: 8 } };
const shared = {
  paper_bgcolor: "--panel",
  plot_bgcolor: "--panel",
  font: { color: "--ink", family: getComputedStyle(document.body).fontFamily, size: 12 },
  margin: { l: 44, r: 16, t: 12, b: 30 },
  showlegend: false,
  hoverlabel: { bgcolor: "--panel", font: { color: "--ink" }, namelength: -1 },
  // On a phone, a drag must scroll the page.
  dragmode: touch ? false : "zoom",
  xaxis: axis,
  yaxis: axis,
};

function addLegendButtons(chart, figure, draw) {
  chart.parentElement.querySelectorAll(".legend li").forEach((entry, place) => {
    const button = element("button", { ariaPressed: "true", title: "Hide or show this line" }, ...entry.childNodes);
    button.onclick = () => {
      const visible = button.ariaPressed === "false";
      figure.data.filter((trace) => trace.meta === place).forEach((trace) => (trace.visible = visible));
      button.ariaPressed = visible;
      draw();
    };
    entry.append(button);
  });
}

// Of labels that would cover one another, the lowest stays. Hovering or a tap gives the others.
function thinLabels(chart) {
  const labels = [...chart.querySelectorAll(".textpoint text")].map((label) => [label, label.getBoundingClientRect()]);
  const kept = [];
  for (const [label, box] of labels.sort(([, a], [, b]) => b.top - a.top)) {
    const covers = kept.some((other) => box.left < other.right && other.left < box.right && other.top < box.bottom - 3);
    label.style.visibility = covers ? "hidden" : "";
    if (!covers) kept.push(box);
  }
}

async function start(chart) {
  const figure = JSON.parse(chart.nextElementSibling.textContent);
  const series = await Promise.all(figure.data.map(({ samples }) => samples && unpack(samples)));
  figure.data.forEach((trace) => delete trace.samples);
  const zoom = series.some(Boolean) && new Zoom(chart, series, draw);
  let width = chart.clientWidth || chart.closest("section").clientWidth;

  async function draw() {
    const drawn = themed(figure);
    if (zoom) zoom.fill(drawn);
    const layout = { ...drawn.layout, width, template: { layout: themed(shared) } };
    await Plotly.react(chart, drawn.data, layout, { displayModeBar: false, doubleClick: zoom ? false : "reset" });
    // With a viewBox, the layers shrink to fit on paper.
    chart.querySelectorAll(".main-svg").forEach((layer) => layer.setAttribute("viewBox", `0 0 ${width} ${layout.height}`));
    thinLabels(chart);
  }

  await draw();
  if (zoom) {
    chart.on("plotly_relayout", (change) => "xaxis.range[0]" in change && zoom.show([...chart.layout.xaxis.range]));
    // A browser follows a tap with a mouse's events, and Plotly takes the two for a double click.
    let pointer;
    chart.addEventListener("pointerdown", (event) => (pointer = event.pointerType), true);
    chart.on("plotly_doubleclick", () => pointer === "mouse" && zoom.show(zoom.whole));
  }
  addLegendButtons(chart, figure, draw);
  chart.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", draw);
  new ResizeObserver(() => {
    if (!chart.clientWidth || chart.clientWidth === width) return;
    width = chart.clientWidth;
    draw();
  }).observe(chart);
}

(async () => {
  for (const chart of document.querySelectorAll(".chart")) await start(chart);
  document.body.classList.add("drawn");
})();
