// MathJax is handed each `.tex` element, and never searches the page: prose stays as it was typed.
"use strict";

function typeset(root) {
  for (const element of root.querySelectorAll(".tex:not(.set)")) {
    element.replaceChildren(MathJax.tex2chtml(element.textContent, { display: false }));
    element.classList.add("set");
  }
  MathJax.startup.document.clear().updateDocument();
}

// A browser would break the line between a formula and the punctuation after it.
for (const formula of document.querySelectorAll(".formula")) {
  const next = formula.nextSibling;
  const [stop] = (next instanceof Text && next.data.match(/^[-.,;:!?)\]’”、。，．）」]+/)) || [];
  if (stop) {
    next.data = next.data.slice(stop.length);
    formula.querySelector(".tail").append(stop);
  }
}

window.MathJax = {
  loader: { load: ["[tex]/boldsymbol", "[tex]/textmacros"] },
  tex: { packages: ["base", "ams", "boldsymbol", "textmacros"] },
  chtml: { matchFontHeight: false, scale: 1.06, mtextInheritFont: true },
  options: { enableMenu: false },
  startup: {
    typeset: false,
    async pageReady() {
      typeset(document);
      document.documentElement.classList.add("typeset");
      dispatchEvent(new Event("typeset"));
    },
  },
};
