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

    // A tap outside the open menu closes it, and does nothing else.
    let dismissing = false;
    addEventListener("pointerdown", ({ target }) => {
      dismissing = sidebar.matches(":popover-open") && !target.closest("#sidebar, .bar");
    }, true);
    addEventListener("click", (event) => {
      if (dismissing) {
        event.preventDefault();
        event.stopPropagation();
      }
      dismissing = false;
    }, true);
  });

  const SCROLLERS = ".cells, .long, table, pre";
  const SCROLL_STEP = 40;
  const scrolls = (element) => element.scrollWidth > element.clientWidth + 1;

  // What scrolls takes the focus when it is clicked, so that the arrow keys move it.
  addEventListener("pointerdown", (event) => {
    const scroller = event.composedPath().find((one) => one.matches?.(SCROLLERS) && scrolls(one));
    if (scroller) scroller.tabIndex = 0;
  });

  // The arrow keys turn the page, unless something has the focus, or scrolls under the pointer.
  addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!direction || modified || event.target !== document.body) return;
    const scroller = [...document.querySelectorAll(`:is(${SCROLLERS}):hover`)].find(scrolls);
    if (scroller) scroller.scrollBy(direction * SCROLL_STEP, 0);
    else document.querySelector(`a[rel=${direction < 0 ? "prev" : "next"}]`)?.click();
  });
}
