"use strict";

const PICTURE_SCALE = 2;
const textOf = (selector, within = document) => within.querySelector(selector).textContent.trim();

// Inside a picture, a media query would ask about the picture and not the page.
function rulesInForce(rules) {
  const own = (rule) => (matchMedia(rule.conditionText).matches ? rulesInForce(rule.cssRules) : "");
  return [...rules].map((rule) => (rule instanceof CSSMediaRule ? own(rule) : rule.cssText)).join("\n");
}

// A copy of the figure that can stand alone: under the page's title, and over the machine and the version.
function pictureOf(figure) {
  const copy = figure.cloneNode(true);
  copy.querySelectorAll("figcaption button, .zoom, script, li:has([aria-pressed=false])").forEach((each) => each.remove());
  const credit = [textOf("#measured-on"), textOf("#credit")].filter(Boolean).join(" · ");
  // A serious doubt goes wherever the picture does.
  const doubt = document.querySelector("#doubt") ? [element("p", { className: "trust doubted" }, `${textOf("#trust b")} ${textOf("#doubt")}`)] : [];
  const picture = element("div", { className: "picture" }, element("p", {}, textOf("h1")), ...doubt, copy, element("small", {}, credit));
  const { color, fontFamily } = getComputedStyle(document.body);
  const width = figure.offsetWidth + (figure.parentElement.closest(".panel") ? 32 : 0);
  Object.assign(picture.style, { font: `15px/1.45 ${fontFamily}`, color, overflowWrap: "anywhere", width: `${width}px` });
  document.body.append(picture);
  const height = picture.offsetHeight;
  picture.append(element("style", {}, [...document.styleSheets].map((sheet) => rulesInForce(sheet.cssRules)).join("\n")));
  picture.remove();
  const inside = `<foreignObject width="100%" height="100%">${new XMLSerializer().serializeToString(picture)}</foreignObject>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">${inside}</svg>`;
}

function fileName(figure) {
  const names = [textOf("h1"), figure.querySelector("figcaption b").textContent];
  // Boxes of one kind hold figures of one title.
  const box = figure.closest("section > details");
  if (box) names.push(textOf("summary b", box));
  const slug = (name) => (name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-").slice(0, 60);
  return `${names.map(slug).filter(Boolean).join("_")}.png`;
}

async function save(figure) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(pictureOf(figure))}` });
  await image.decode();
  const canvas = element("canvas", { width: image.width * PICTURE_SCALE, height: image.height * PICTURE_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const picture = await new Promise((resolve) => canvas.toBlob(resolve));
  element("a", { href: URL.createObjectURL(picture), download: fileName(figure) }).click();
}

for (const figure of document.querySelectorAll("figure")) {
  const ariaLabel = `Save as a picture: ${textOf("figcaption b", figure)}`;
  figure.querySelector("figcaption").prepend(element("button", { ariaLabel, onclick: () => save(figure) }, "Save"));
}
