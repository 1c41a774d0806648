// The look of the printed book. paged.py and pdf.py call these functions.
// The maths is read with these names in scope, so none may hide one of its own, such as `accent`.

#let language = sys.inputs.language
#let with-japanese(face) = ("Libertinus Serif", ..if "cjk" in sys.inputs { (face,) })
#let body-font = with-japanese("Noto Serif JP")
#let bold-font = with-japanese("Noto Sans CJK JP")

#let tint = rgb("1f4e79")
#let quiet = luma(38%)
#let rust = rgb("9c3a1e")
#let measure-width = 14.6cm
#let gap = 0.95em

#let inlanguage(language, body) = {
  let (size, leading) = if language == "ja" { (10.3pt, 0.95em) } else { (11pt, 0.58em) }
  set text(lang: language.split("-").first(), size: size)
  set par(leading: leading, spacing: leading + 0.47em)
  body
}

// For each page: its division, the heading in force at its top, and its own headings. The last
// entry serves all later pages. A query on every page would take quadratic time and memory.
#let headings-by-page = state("headings-by-page", ((none, none, ()),))
#let scan-headings = context {
  let (pages, division, before) = ((), none, none)
  for it in query(heading) {
    while pages.len() < it.location().page() { pages.push((division, before, ())) }
    pages.at(-1).at(-1).push(it)
    if it.level == 1 { division = it }
    if it.outlined { before = it }
  }
  headings-by-page.update((..pages, (division, before, ())))
}

// A longer box may break, so that no page is left with a large gap.
#let whole-if-short(body, spacing: 1.6em) = context block(
  width: 100%, spacing: spacing, breakable: measure(body, width: measure-width).height > 4.5cm, body,
)

// A column of no width ties the last two rows, so that the last never opens a page.
#let with-last-rows-tied(it) = {
  if it.columns.last() == 0pt { return it }
  let count = it.columns.len()
  let (header, ..rest) = it.children
  let rows = rest.filter(child => child.func() == table.cell).chunks(count)
  if rows.len() < 2 { return it }
  let tie = table.cell(rowspan: 2, breakable: false, inset: 0pt)[]
  let blank = table.cell(inset: 0pt)[]
  table(
    columns: (..it.columns, 0pt), align: (..it.align, auto),
    table.header(..header.children, blank), table.hline(),
    ..rows.slice(0, -2).map(row => (..row, blank)).flatten(), ..rows.at(-2), tie, ..rows.last(),
  )
}

#let book(title, body) = {
  set document(title: title)
  set text(font: body-font, top-edge: 0.68em)
  set par(justify: true)
  show: inlanguage.with(language)
  show math.equation: set text(font: ("New Computer Modern Math", ..body-font), size: 10.5 / 11 * 1em)
  // Japanese has no italic, and is stressed by a change of face.
  show selector(strong).or(emph): set text(font: bold-font)
  show raw: set text(size: 0.95em)
  show raw.where(block: true): pad.with(left: 1em)
  show link: set text(fill: tint)
  set list(indent: 0.2em)
  set table(stroke: none, inset: (x: 0.7em, y: 0.45em))
  set table.hline(stroke: 0.5pt)
  show table: set par(justify: false)
  show table: with-last-rows-tied
  show figure: it => whole-if-short(align(center, it.body), spacing: 1.3em)
  show quote.where(block: true): it => block(
    inset: (left: 0.55cm), outset: (y: 0.3em), stroke: (left: 0.5pt + quiet), it.body,
  )

  let label-of(it) = if it.numbering != none { numbering(it.numbering, 0) }
  let running-head = context {
    let pages = headings-by-page.final()
    let (division, before, here-on) = pages.at(here().page() - 1, default: pages.last())
    if here-on.any(it => it.level == 1) { return }
    let opens = here-on != () and here-on.first().location().position().y < 3.6cm
    let shown = if before == none or before.level == 1 or opens { here-on } else { (before, ..here-on) }
    let numbers = shown.map(label-of).filter(it => it != none)
    set text(size: 9pt, fill: quiet)
    if division != none { text(style: "italic", division.body) }
    h(1fr)
    if numbers != () {
      let range = (numbers.first(), numbers.last()).dedup().join([ – ])
      text(fill: tint, weight: "semibold", sys.inputs.exercise.replace("{number}", "") + range)
    }
  }
  let paper-width = if sys.inputs.paper == "a4" { 21cm } else { 8.5in }
  set page(
    paper: sys.inputs.paper,
    margin: (x: (paper-width - measure-width) / 2, top: 3cm, bottom: 2.9cm),
    header: running-head,
    footer: context align(center, text(size: 9.5pt, fill: quiet, counter(page).display())),
  )

  show heading: set par(justify: false)
  show heading: set text(font: bold-font, fill: tint, weight: "semibold", hyphenate: false)
  show heading.where(level: 1): it => block(below: 1.1cm, text(size: 24pt, it.body))
  show heading.where(level: 2): it => block(above: 2.6em, below: 1em, sticky: true, width: 100%, {
    set text(size: 13pt)
    place(dx: -3cm, box(width: 2.55cm, align(right, label-of(it))))
    grid(columns: (1fr, auto), column-gutter: 1em, it.body, it.supplement)
  })

  set outline.entry(fill: repeat(text(fill: quiet)[.], gap: 0.45em))
  show outline.entry: it => {
    let chapter = it.level == 1
    show link: set text(fill: if chapter { tint } else { black })
    set text(size: 0.95em)
    set text(font: bold-font, weight: "semibold") if chapter
    set par(justify: false)
    let leader = if chapter { h(1fr) } else { box(width: 1fr, inset: (x: 0.5em), it.fill) }
    block(above: if chapter { 1.5em } else { 0.62em }, below: 0.62em, sticky: chapter, link(it.element.location(), grid(
      columns: (3.2em, 1fr, 2em),
      align: (top, top, bottom + right),
      label-of(it.element), it.element.body + leader, it.page(),
    )))
  }
  body
  scan-headings
}

// Marks differ in shape, not in colour alone.
#let mark(kind, size: 7pt, ink: tint) = box(width: size, height: size, baseline: 0.05 * size, {
  let pen(paint) = (paint: paint, thickness: 0.11 * size, cap: "round", join: "round")
  let path(paint, start, ..rest) = place(curve(
    stroke: pen(paint), curve.move(start), ..rest.pos().map(curve.line),
  ))
  let tick(paint) = path(paint, (27%, 53%), (44%, 70%), (73%, 32%))
  if kind == "proved" {
    place(circle(width: size, fill: ink))
    tick(white)
  } else if kind == "checked" {
    path(ink, (14%, 56%), (39%, 82%), (86%, 20%))
  } else if kind == "python" {
    place(square(size: size, stroke: 0.07 * size + ink))
    tick(ink)
  } else if kind == "unchecked" {
    place(circle(width: size, stroke: 0.07 * size + rust))
    place(center + horizon, text(size: size, weight: "bold", fill: rust, top-edge: 0.66em)[?])
  } else {
    path(rust, (12%, 12%), (88%, 88%))
    path(rust, (12%, 88%), (88%, 12%))
  }
})

#let anchor(key) = if key != "" [#metadata(none)#label(key)]
#let xref(key, body) = link(label(key), body)
#let small(body) = text(size: 8.5pt, fill: quiet, body)
#let run-in(body, fill: tint) = text(font: bold-font, weight: "semibold", fill: fill, body)
#let horizontalrule = line(start: (35%, 0pt), end: (65%, 0pt), stroke: 0.5pt + quiet)

#let leadin(body) = block(width: 100%, sticky: true, body)
#let inlinemark(kind) = {
  sym.wj + h(0.14em) + sym.wj
  let verified = kind in ("proved", "checked", "python")
  if verified { box(baseline: -0.8pt, mark(kind, size: 5pt, ink: tint.lighten(22%))) } else { mark(kind) }
}
// In the colour of the text, it would be copied out of the PDF with every letter like the next.
#let joiner() = text(fill: white, sym.wj)
#let inlineremark(body) = small[ \[#body\]]
#let inlinetag(key, number) = [~#anchor(key)\(#number)]

// Sets a display row by row, so that each row has its own mark and a page can end between two.
#let equation(id, ..rows) = block(width: 100%, layout(room => {
  set par(justify: false, leading: 0pt)
  let rows = rows.pos()
  let widths = rows.map(row => row.cells.map(cell => measure(cell).width))
  let count = calc.max(..widths.map(array.len))
  let columns = range(count).map(i => calc.max(..widths.map(row => row.at(i, default: 0pt))))
  let between = 1.6em.to-absolute()
  let total = columns.sum() + calc.quo(count - 1, 2) * between
  if total > room.width + 0.5pt [#metadata((id, total.cm(), room.width.cm()))<too_wide>]

  // As in TeX, columns are flush right and flush left by turns.
  let offset(i, width) = {
    let slack = columns.at(i) - width
    let own = if count == 1 { slack / 2 } else if calc.even(i) { slack } else { 0pt }
    columns.slice(0, i).sum(default: 0pt) + calc.quo(i, 2) * between + own
  }
  let ends = widths.map(row => offset(row.len() - 1, row.last()) + row.last())
  let numbers = rows.map(row => if row.number != none [(#row.number)])
  let spare = rows.zip(ends, numbers).map(((row, end, number)) => {
    if number != none { room.width - end - measure(number).width - between / 2 }
  })
  // The display moves left to make room for its numbers, and one that still has none drops.
  let left = calc.max(0pt, calc.min(
    (room.width - total) / 2, ..spare.filter(it => it != none and it >= 0pt),
  ))

  for (r, row) in rows.enumerate() {
    let dropped = spare.at(r) != none and spare.at(r) < 0pt
    let remark = if row.remark != none { small(row.remark) }
    let beside = remark != none and {
      let right = measure([#remark#h(1em)#numbers.at(r)]).width
      left + ends.at(r) + between + right < room.width
    }
    let held = r + 1 < rows.len() and (r in (0, rows.len() - 2) or rows.at(r + 1).continues)
    block(above: 0.62em, below: 0pt, width: 100%, breakable: false, sticky: held, {
      anchor(row.key)
      // Boxes of no width cannot break the line, however long the row is.
      let at(x, body) = box(width: 0pt, inset: (left: x, right: -100cm), body)
      for (i, cell) in row.cells.enumerate() { at(left + offset(i, widths.at(r).at(i)), cell) }
      if row.mark != "" { at(room.width + 0.45cm, mark(row.mark)) }
      h(1fr)
      if beside { remark }
      if not dropped and row.number != none { h(if beside { 1em } else { 0pt }) + numbers.at(r) }
      let below = (if not beside { remark }, if dropped { numbers.at(r) }).filter(it => it != none)
      if below != () {
        set par(leading: 0.45em)
        block(above: 0.5em, width: 100%, align(right, below.join(h(1em))))
      }
    })
  }
}))
#let row(key, mark, number, remark, continues: false, ..cells) = (
  key: key, mark: mark, number: number, remark: remark, continues: continues,
  cells: cells.pos(),
)

#let cover(title, subtitle, author, draft) = page(header: none, footer: none, {
  set par(justify: false)
  set text(hyphenate: false)
  // A Japanese title breaks between its words.
  show regex("\\p{Han}{2,6}"): box
  v(2fr)
  text(font: bold-font, size: 30pt, weight: "semibold", fill: tint, title)
  block(spacing: 0.9cm, line(length: 100%, stroke: 1.2pt + tint))
  par(text(size: 15pt, subtitle))
  par(text(size: 15pt, fill: rust, draft))
  v(4fr)
  text(size: 12pt, fill: quiet, author)
})

#let contents(title) = {
  block(height: 1.6cm, below: 0.5cm)
  heading(outlined: false, bookmarked: true, title)
  outline(title: none, depth: 2)
}

#let fixed(number) = if number != "" { (..) => number }

#let division(key, number, name, title) = {
  pagebreak(weak: true)
  anchor(key)
  block(height: 1.6cm, below: 0.5cm, align(bottom, text(size: 13pt, fill: quiet, smallcaps(name))))
  heading(numbering: fixed(number), title)
}

#let exercise(key, number, title, stars) = {
  let stars = text(font: "New Computer Modern Math", size: 12pt, weight: "regular", "★" * int(stars))
  [#heading(level: 2, numbering: fixed(number), supplement: stars, title)#label(key)]
}

#let subhead(body) = block(above: 1.7em, below: gap, sticky: true, run-in(text(size: 1.1em, body)))
#let parthead(body) = block(above: 1.4em, below: gap, sticky: true, emph(run-in(body, fill: black)))
#let caps(body, fill: tint) = run-in(text(tracking: 0.04em, smallcaps(body)), fill: fill)
#let solution(title) = block(above: 1.5em, below: gap, sticky: true, caps(title))

// Boxes grow outwards, so that a display has the full measure inside them too.
#let panel(title, body, ..style) = block(
  width: 100%, spacing: 1.2em, inset: (y: 0.8em), outset: (x: 0.28cm), ..style,
  block(below: gap, sticky: true, title) + body,
)
#let problem(title, body) = panel(caps(title), body, fill: tint.lighten(93.5%))
#let remarks(title, body) = {
  block(above: 1.5em, below: gap, sticky: true, caps(title, fill: quiet))
  text(size: 0.92em, body)
}
#let forms(body) = block(width: 100%, spacing: 0.9em, breakable: false, body)
#let corrected(body) = run-in(body, fill: rust)
#let erratum(key, title, body) = whole-if-short(
  panel(anchor(key) + run-in(title, fill: rust), text(size: 0.92em, body), stroke: 0.5pt + rust),
)
#let listed(title, home, body) = whole-if-short({
  block(below: gap, sticky: true, grid(
    columns: (auto, 1fr), column-gutter: 2em, align: (bottom, bottom + right),
    run-in(title, fill: rust), par(justify: false, small(home)),
  ))
  text(size: 0.92em, body)
})

// Measured by its ink, so that tall formulas in neighbouring lines keep apart.
#let detail(name, body) = block(above: 0.9em, below: 0.9em, {
  show math.equation: set text(top-edge: "bounds", bottom-edge: "bounds")
  par(justify: false, hanging-indent: 1.2em, text(style: "italic", name) + h(0.7em) + body)
})
#let source(body) = par(justify: false, small(body))
#let smallprint(body) = block(above: 1.2em, breakable: false, {
  set par(leading: 0.5em, spacing: 0.6em)
  small(body)
})
#let notice(body) = block(sticky: true, small(body))
#let failure(body) = par(justify: false, mark("failed") + h(0.5em) + text(size: 8.5pt, fill: rust, body))

#let legend(title, body) = block(above: 1.7em, breakable: false, {
  set par(spacing: 0.7em)
  subhead(title)
  body
})
#let legendentry(kind, meaning) = par(box(width: 1.6em, mark(kind)) + meaning)

#let graphic(file, alt) = box(image(file, alt: alt))
#let illustration(picture, caption) = block(width: 100%, spacing: 1.5em, breakable: false, {
  align(center, picture)
  pad(x: 1cm, align(center, block(align(left, text(size: 0.88em, caption)))))
})

// The top of this block is here, or else the top of the next page, and then the text moves up.
#let floating(figure, passing) = block(width: 100%, spacing: 1.5em, {
  let origin = <figure-origin>
  [#metadata(none)#origin]
  place(top, float: true, clearance: 1.5em, block(width: 100%, {
    // A figure that the next exercise has passed names its own in the margin.
    place(dx: -3cm, context {
      let start = query(selector(origin).before(here())).last().location()
      let own = query(selector(heading).before(start)).last()
      let next = query(selector(heading).after(start)).at(0, default: none)
      if own.numbering != none and next != none and next.location().page() < here().page() {
        box(width: 2.55cm, align(right, link(own.location(), small(numbering(own.numbering, 0)))))
      }
    })
    figure
  }))
  passing
})

#let equations(note, body) = {
  par(note)
  v(0.6em)
  set text(size: 9.5pt)
  set par(justify: false, spacing: 0.6em)
  show link: set text(fill: black)
  columns(3, gutter: 1cm, body)
}
#let indexentry(key, number, exercise) = par({
  box(width: 4.2em, xref(key, [(#number)]))
  if exercise != none { text(fill: tint, exercise) }
  box(width: 1fr, inset: (x: 0.4em), repeat(text(fill: quiet)[.], gap: 0.45em))
  context xref(key, str(locate(label(key)).page()))
})
