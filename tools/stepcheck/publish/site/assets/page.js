// The reader's choices and the way between pages. It runs before the first paint, to set the theme.
"use strict";
{
  const root = document.documentElement;

  // A browser may refuse storage, and a choice then lasts for one page.
  const recall = (key) => {
    try { return localStorage.getItem(key); } catch { return null; }
  };
  const remember = (key, value) => {
    try { localStorage.setItem(key, value); } catch { /* as above */ }
  };

  const dark = matchMedia("(prefers-color-scheme: dark)");
  const paint = () => { root.dataset.theme = recall("theme") ?? (dark.matches ? "dark" : "light"); };
  dark.addEventListener("change", paint);
  paint();

  const reveal = () => {
    const target = document.getElementById(location.hash.slice(1));
    target?.closest("details")?.setAttribute("open", "");
    target?.scrollIntoView();
  };
  addEventListener("hashchange", reveal);
  addEventListener("typeset", reveal);

  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", () => {
      root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
      remember("theme", root.dataset.theme);
    });

    const solutions = document.querySelectorAll("details.solution");
    const always = document.getElementById("always-show");
    const unfold = () => solutions.forEach((solution) => { solution.open = true; });
    always.parentElement.hidden = solutions.length === 0;
    always.checked = recall("solutions") === "true";
    if (always.checked) unfold();
    always.addEventListener("change", () => {
      remember("solutions", always.checked);
      if (always.checked) unfold();
    });
    addEventListener("beforeprint", unfold);

    for (const twin of document.querySelectorAll(".twin")) {
      twin.addEventListener("click", () => { twin.hash = location.hash; });
    }

    const sidebar = document.getElementById("sidebar");
    const centre = () => {
      const here = sidebar.querySelector("[aria-current]");
      if (here) sidebar.scrollTop = here.offsetTop - sidebar.clientHeight / 2;
    };
    sidebar.addEventListener("toggle", centre);
    sidebar.addEventListener("click", (event) => {
      if (event.target.closest("a")) sidebar.togglePopover(false);
    });
    centre();
  });

  // The arrow keys turn the page, unless something on it has the focus.
  addEventListener("keydown", (event) => {
    const relation = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (relation && !modified && event.target === document.body) {
      document.querySelector(`a[rel=${relation}]`)?.click();
    }
  });
}
