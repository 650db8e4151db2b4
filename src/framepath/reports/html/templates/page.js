"use strict";

// Text is only ever appended as text: it may be a stranger's.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A term links to the list at the page's end. Its meaning is shown in place, so that the reader stays.
const meaning = element("dl", { className: "meaning", popover: "auto", ariaLive: "polite" });
document.querySelector("main").append(meaning);
for (const link of document.querySelectorAll(".term")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    meaning.replaceChildren(...document.querySelector(link.hash).cloneNode(true).children);
    meaning.showPopover();
    const { left, bottom } = link.getBoundingClientRect();
    const furthest = document.documentElement.clientWidth - meaning.offsetWidth - 10;
    meaning.style.inset = `${scrollY + bottom + 6}px auto auto ${Math.min(left, furthest)}px`;
  });
}
addEventListener("focusin", () => meaning.togglePopover(false));

// A long name must break somewhere: after a separator if it has one, and never inside a number.
const NUMBER_OR_JOINT = /((?<!\d)\d{1,12}(?:[.:x×-]\d{1,6}|,\d{3}){0,2}(?!\d)(?:\p{L}{1,3}\b|%| (?:ms|µs|FPS)\b)?|[_=,](?=\S))/u;
const texts = [];
for (const holder of document.querySelectorAll("header, main")) {
  const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (!text.parentElement.closest("script, noscript, .ticks, td.number") && NUMBER_OR_JOINT.test(text.data)) texts.push(text);
  }
}
for (const text of texts) {
  const kept = (part) => (/\d/.test(part) ? [element("span", { className: "whole" }, part)] : [part, element("wbr")]);
  text.replaceWith(...text.data.split(NUMBER_OR_JOINT).flatMap((part, place) => (place % 2 ? kept(part) : part)));
}

for (const table of document.querySelectorAll(".scroll")) {
  const hint = element("small", { className: "scroll-hint" }, "Scroll sideways for more →");
  new ResizeObserver(() => (table.scrollWidth > table.clientWidth ? table.before(hint) : hint.remove())).observe(table);
}

// Paper can't be clicked. The worst frames' marks stay closed: they would fill pages.
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open], .frame)")];
  closed.forEach((each) => (each.open = true));
});
addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)));
