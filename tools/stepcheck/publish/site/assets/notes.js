// One floating note shows what a mark stands for, or the equation that a link cites.
// Each takes its contents from the <template> after it.
"use strict";
{
  const note = document.getElementById("note");
  const GAP = 8;
  let owner = null;
  let leaving;

  const close = () => {
    if (owner?.matches(".mark")) owner.setAttribute("aria-expanded", "false");
    owner = null;
    note.togglePopover(false);
  };

  const place = () => {
    const box = owner.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    note.style.left = "0";
    const { offsetWidth: width, offsetHeight: height } = note;
    const left = Math.min(box.left + box.width / 2 - width / 2, clientWidth - width - GAP);
    const above = box.bottom + GAP + height > clientHeight && box.top > height + GAP;
    note.style.left = `${scrollX + Math.max(GAP, left)}px`;
    note.style.top = `${scrollY + (above ? box.top - height - GAP : box.bottom + GAP)}px`;
  };

  const open = (element) => {
    close();
    owner = element;
    note.replaceChildren(element.nextElementSibling.content.cloneNode(true));
    if (element.matches(".mark")) element.setAttribute("aria-expanded", "true");
    note.showPopover();
    place();
  };

  addEventListener("click", (event) => {
    const mark = event.target.closest(".mark");
    if (mark) event.preventDefault();
    if (mark && mark !== owner) {
      open(mark);
      note.focus({ preventScroll: true });
    } else if (!note.contains(event.target)) close();
  });

  for (const type of ["pointerover", "focusin"]) {
    addEventListener(type, ({ target }) => {
      const link = target.closest?.(".cites");
      clearTimeout(leaving);
      if (link) {
        if (link !== owner) open(link);
      } else if (note.contains(target) || target === owner) return;
      else if (type === "focusin") close();
      // The pointer has time to cross the gap between a link and its preview.
      else if (owner?.matches(".cites:not(:focus)")) leaving = setTimeout(close, 200);
    });
  }

  // Escape closes the note, and Tab goes on from its mark.
  addEventListener("keydown", ({ key }) => {
    if (owner && (key === "Escape" || key === "Tab")) {
      if (note.contains(document.activeElement)) owner.focus();
      close();
    }
  });
}
