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
