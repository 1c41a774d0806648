// The reader's place: it survives Back, a reload and a change of language.
"use strict";
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const folds = all("article details");
  // A translation has the same headings and displays, in the same order.
  const landmarks = all(".text :is(h2, h3, .display):not(.hint *, .erratum *)");

  const openFolds = () => folds.flatMap((fold, n) => (fold.open ? [n] : []));
  const unfold = (open) => open.forEach((n) => folds[n]?.setAttribute("open", ""));
  const save = (url) => history.replaceState({ open: openFolds(), y: scrollY }, "", url);

  const reveal = () => {
    const target = document.getElementById(location.hash.slice(1));
    target?.closest("details")?.setAttribute("open", "");
    target?.scrollIntoView();
  };

  // Pictures and the font move the text as they load, unless the reader has taken over by then.
  const settle = (scroll) => {
    let moved = false;
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      addEventListener(type, () => { moved = true; }, { once: true, passive: true });
    }
    scroll();
    addEventListener("load", () => document.fonts.ready.then(() => moved || scroll()));
  };

  const arrive = () => {
    const carried = new URLSearchParams(location.search);
    if (history.state) {
      const { open, y } = history.state;
      unfold(open);
      settle(() => scrollTo(0, y));
    } else if (carried.has("open")) {
      unfold(carried.get("open").split("-"));
      settle(() => {
        const box = landmarks[carried.get("landmark")]?.getBoundingClientRect();
        if (box) scrollBy(0, box.top - carried.get("top"));
      });
    } else reveal();
    save(location.pathname + location.hash);
  };
  arrive();

  // Only a new entry of the history has no state. Back to an old one must not go to its anchor.
  addEventListener("hashchange", () => {
    if (history.state) scrollTo(0, history.state.y);
    else reveal();
    save();
  });
  addEventListener("scrollend", () => save());
  for (const fold of folds) fold.addEventListener("toggle", () => save());
  // A link to the address that is already shown changes no hash.
  addEventListener("click", ({ target }) => {
    save();
    if (location.hash && target.closest("a")?.href === location.href) reveal();
  });

  for (const twin of all(".twin")) {
    twin.addEventListener("click", () => {
      const distance = (one) => (one.checkVisibility() ? Math.abs(one.getBoundingClientRect().top) : Infinity);
      const distances = landmarks.map(distance);
      const landmark = scrollY ? distances.indexOf(Math.min(...distances)) : -1;
      const top = Math.round(landmarks[landmark]?.getBoundingClientRect().top ?? 0);
      const place = { open: openFolds().join("-"), landmark, top };
      twin.search = place.open || landmark >= 0 ? new URLSearchParams(place) : "";
      twin.hash = location.hash;
    });
  }
}
