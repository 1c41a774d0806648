// Substring search, which needs no notion of a word and so serves Japanese too.
"use strict";
{
  const dialog = document.getElementById("search");
  const [input, list, nothing] = dialog.children;
  const MAX_RESULTS = 30;
  const MAX_MENTIONS = 9;
  const POINTS = { number: 1000, kind: 500, wholeTitle: 100, title: 10 };
  // How many characters a snippet shows before the match, in Latin and in wider scripts, and after it.
  const LEAD = 24, WIDE_LEAD = 10, TAIL = 120;
  let loaded;

  const plain = (text) => text.normalize("NFKC").replace(/[‘’]/g, "'").replace(/[–—]/g, "-");

  const load = () => new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: "assets/index.js" });
    script.onload = () => {
      for (const entry of searchIndex.entries) {
        entry.text = plain(entry.text);
        entry.head = plain(entry.title);
      }
      resolve(searchIndex);
    };
    document.head.append(script);
  });

  // A Latin term starts a word, and matches British and American spellings and other endings.
  const pattern = (term) => {
    const escaped = term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    if (/^\d/.test(term)) return new RegExp(`(?<![\\d.])${escaped}(?!\\d)`, "gi");
    if (!/^[a-z]/.test(term)) return new RegExp(escaped, "gi");
    const spelt = escaped
      .replace(/(?<=[a-z]{5})(ations?|ing|e[ds]?|s)$/, "")
      .replace(/(?<=[iy])[sz]/g, "[sz]")
      .replace(/ou?r/g, "ou?r")
      .replace(/(?<=t)(er|re?)$/, "(?:er|r)")
      .replace(/ll?/g, "ll?");
    return new RegExp(`\\b${spelt}[a-z]*`, "gi");
  };

  // KL finds Kullback-Leibler, and in a title HMM finds hidden Markov model.
  const initials = (term, flags) => {
    if (!/^[a-z]{2,4}$/.test(term)) return /(?!)/g;
    return new RegExp(`\\b${[...term.toUpperCase()].map((letter) => `${letter}[a-z]+`).join("[ -]")}`, flags);
  };

  // Beside a number, "Eq." or 演習問題 or a bracket says which kind of thing is wanted.
  const parse = (typed, kinds) => {
    const query = plain(typed).toLowerCase().trim();
    const pieces = query.match(/(?:[a-z]\.)?\d+(?:\.\d+)*[a-z]?|[a-z][a-z']*|[^\s\da-z().,:#-]+/g) ?? [];
    // In 式1.2の正誤, the particle only joins the number to the word.
    const words = pieces.map((piece, n) => (/\d$/.test(pieces[n - 1]) ? piece.replace(/^の(?=.)/, "") : piece));
    const names = /\d/.test(query) ? words.filter((word) => Object.hasOwn(kinds, word)) : [];
    const wanted = names.map((name) => kinds[name]);
    const bracketed = /\(\s*(?:[a-z]\.)?\d/.test(query) ? "equation" : undefined;
    const terms = words.filter((word) => !names.includes(word)).map((word) => ({
      word, inHead: [pattern(word), initials(word, "gi")], inText: [pattern(word), initials(word, "g")],
    }));
    return { query, terms, kind: wanted.find((kind) => kind === "erratum") ?? wanted[0] ?? bracketed };
  };

  const matches = (text, patterns) => patterns.flatMap((one) => [...text.matchAll(one)]);

  // Every term must be found. A number beats a title, and a title beats the text.
  const score = (entry, { query, terms, kind }) => {
    const scores = terms.map(({ word, inHead, inText }) => {
      if (word === entry.number.toLowerCase()) return POINTS.number;
      const mentions = Math.min(matches(entry.text, inText).length, MAX_MENTIONS);
      return (matches(entry.head, inHead).length ? POINTS.title : 0) + mentions;
    });
    const named = entry.kind !== "equation" || /\d/.test(query);
    if (!named || !terms.length || !scores.every(Boolean)) return 0;
    const total = scores.reduce((sum, one) => sum + one);
    const whole = entry.head.toLowerCase().replace(/^[\d.]+ /, "") === query;
    return total + (entry.kind === kind ? POINTS.kind : 0) + (whole ? POINTS.wholeTitle : 0);
  };

  const element = (name, ...children) => {
    const made = document.createElement(name);
    made.append(...children);
    return made;
  };

  const snippet = ({ text, place }, terms) => {
    const [match] = terms.flatMap((term) => matches(text, term.inText));
    if (!match) return [place ?? ""];
    const end = match.index + match[0].length;
    const before = text.slice(Math.max(0, match.index - LEAD), match.index);
    const lead = /[\u3000-\u9fff]/.test(before) ? before.slice(-WIDE_LEAD) : before.replace(/^\S* /, "");
    return [`…${lead}`, element("mark", match[0]), text.slice(end, end + TAIL)];
  };

  const show = async () => {
    const { entries, kinds } = await loaded;
    const search = parse(input.value, kinds);
    const { terms } = search;
    const found = entries
      .map((entry) => [score(entry, search), entry])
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
    loaded ??= load();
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
