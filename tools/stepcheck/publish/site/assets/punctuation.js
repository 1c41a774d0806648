// A browser would break the line between a formula and the punctuation after it.
"use strict";
for (const formula of document.querySelectorAll(".formula")) {
  const next = formula.nextSibling;
  const [stop] = (next instanceof Text && next.data.match(/^[-.,;:!?)\]’”、。，．）」]+/)) || [];
  if (stop) {
    next.data = next.data.slice(stop.length);
    formula.querySelector(".tail").append(stop);
  }
}
