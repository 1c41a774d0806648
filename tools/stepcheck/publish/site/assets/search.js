// Substring search, which needs no notion of a word and so serves Japanese too.
"use strict";
{
  const dialog = document.getElementById("search");
  const [input, list, nothing] = dialog.children;
  const MAX_RESULTS = 30;
  let entries;

  const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/–/g, "-");

  const load = () => new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: "assets/index.js" });
    script.onload = () => resolve(searchIndex.map((entry) => ({
      ...entry,
      head: fold(`${entry.number && entry.kind} ${entry.title}`),
      body: fold(entry.text ?? ""),
    })));
    document.head.append(script);
  });

  // Every term must be found. A number beats a title, and a title beats the text.
  const score = (entry, terms) => {
    const scores = terms.map((term) => {
      if (term === entry.number.toLowerCase()) return 1000;
      const mentions = Math.min(entry.body.split(term).length - 1, 9);
      return (entry.head.includes(term) ? 10 : 0) + mentions;
    });
    const named = entry.text !== undefined || terms.some((term) => /\d/.test(term));
    return named && scores.every(Boolean) ? scores.reduce((sum, one) => sum + one, 0) : 0;
  };

  const element = (name, ...children) => {
    const made = document.createElement(name);
    made.append(...children);
    return made;
  };

  const snippet = (entry, terms) => {
    const term = terms.find((one) => entry.body.includes(one));
    if (!term) return [entry.place ?? ""];
    const text = entry.text.normalize("NFKC");
    const at = entry.body.indexOf(term);
    const end = at + term.length;
    const before = text.slice(Math.max(0, at - 40), at).replace(/^[a-z]* /i, "");
    return [`…${before}`, element("mark", text.slice(at, end)), text.slice(end, end + 120)];
  };

  const show = async () => {
    const index = await entries;
    const terms = fold(input.value).match(/\d+(\.\d+)+[a-z]?|[^\s()\d]+|\d+/g) ?? [];
    const found = index
      .map((entry) => [score(entry, terms), entry])
      .filter(([points]) => points > 0)
      .sort(([a], [b]) => b - a)
      .slice(0, MAX_RESULTS);
    list.replaceChildren(...found.map(([, entry]) => {
      const link = element("a", element("b", entry.title), element("span", ...snippet(entry, terms)));
      link.href = entry.href;
      return element("li", link);
    }));
    nothing.hidden = found.length > 0 || terms.length === 0;
  };

  const open = () => {
    entries ??= load();
    dialog.showModal();
    input.select();
  };

  document.getElementById("open-search").addEventListener("click", open);
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !dialog.open) {
      event.preventDefault();
      open();
    }
  });
  input.addEventListener("input", show);
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target.closest("a")) dialog.close();
  });
  dialog.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Escape") dialog.close();
    else if (event.key === "Enter" && event.target === input) {
      await show();
      list.querySelector("a")?.click();
    }
  });
}
