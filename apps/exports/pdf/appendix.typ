// The citations, checks, sources, definitions and SQL. appendix.py makes the data.
#import "look.typ": *
#import "parts.typ": *

#let accent = text.with(fill: colours.accent)
#let source(number) = label("source-" + str(number))
#let warning(number) = label("warning-" + str(number))
#let about(body) = block(sticky: true, spacing: 8pt, muted(size: 8pt, body))

// Each row has its cells, and beneath them a line that spans all but the first.
#let listing(columns, sides, headings, rows) = table(
  columns: columns,
  align: sides,
  stroke: none,
  inset: (x, _) => (y: 3.5pt, left: if x == 0 { 0pt } else { 7pt }, right: 0pt),
  table.header(..headings.map(muted), table.hline(stroke: 0.5pt + colours.muted)),
  ..for (cells, beneath) in rows {
    (
      // Spanning both lines, it keeps them on one page.
      table.cell(rowspan: 2, breakable: false, cells.first()),
      ..cells.slice(1),
      table.cell(colspan: columns.len() - 1, inset: (top: 0.5pt), align: left, muted(beneath)),
      table.hline(stroke: hairline),
    )
  },
)

#let citations(part) = listing(
  (20pt, 1fr, auto, auto, 52pt, auto),
  (left, left, right, right, right, right),
  ([No.], [Figure, and its cell and formula], [Shown as], [Exact value], [Sources], [Trace]),
  part.entries.map(one => (
    (
      [#bold(numerals(str(one.number)))#entry(one.number)],
      {
        one.label
        for number in one.warnings { [ ] + link(warning(number), bold(fill: colours.amber)[W#number]) }
      },
      numerals(one.display),
      numerals(one.value) + if one.approximate { muted[ (approximate)] },
      if one.source != none { link(source(one.source), accent(one.sources)) },
      if one.link == "" { one.id } else { link(one.link, accent(one.id)) },
    ),
    code(text(fill: colours.ink, one.cell) + " = " + one.formula),
  )),
)

#let sources(all) = listing(
  (20pt, 1fr, auto, auto, auto),
  (left, left, left, right, right),
  ([No.], [Table], [Read at], [Rows], [Pages]),
  all.map(one => (
    ([#bold[S#one.number]#source(one.number)], one.table, one.read_at, numerals(one.rows), numerals(one.pages)),
    {
      if one.filters == "" [The whole table.] else [Where #code(one.filters).]
      [ #one.completeness]
      linebreak()
      code("SHA-256 " + one.sha256)
    },
  )),
)

#let sql(lines) = block(above: 5pt, below: 10pt, stroke: (left: 1pt + colours.hairline), inset: (left: 7pt, y: 1pt), {
  set text(font: mono, size: 6.3pt)
  set par(leading: 0.45em)
  lines
})

#let appendix(data) = {
  set text(size: 7.5pt)
  set par(leading: 0.5em)
  let each(has, show-it) = for part in data.parts.filter(has) {
    if data.parts.len() > 1 { heading(level: 3, bookmarked: false, part.title) }
    show-it(part)
  }

  heading[Appendix]
  if data.parts.any(part => part.entries != ()) {
    heading(level: 2)[Citations]
    about[
      A figure in a sentence or a chart is followed by its number. In a table, a row ends with the numbers of its
      figures, from left to right. A cell is written as #code("result[row].column"). The sources are all those
      that its result rests on.
      #if data.warnings != () [A figure with a warning has a ! after its number, or in a table a dotted line.]
    ]
    each(part => part.entries != (), part => {
      if part.run != "" { about[To list a figure’s records, open its trace, or run #code("tieout trace " + part.run + " " + part.entries.first().id)] }
      citations(part)
    })
  }
  if data.warnings != () {
    heading(level: 2)[Warnings]
    for (number, words) in data.warnings.enumerate(start: 1) {
      block(spacing: 6pt, grid(columns: (27pt, 1fr), [#bold(fill: colours.amber)[W#number]#warning(number)], words))
    }
  }

  heading(level: 2)[Checks]
  each(_ => true, part => {
    for one in part.checks { grid-of(one, above: 4pt) }
    if not part.agreed { par(text(size: 8pt)[Not agreed to an independent total.]) }
  })

  if data.sources != () {
    heading(level: 2)[Sources]
    about[Each is one read of a table. The hash is of the rows as they were kept, and shows only that they have not changed since.]
    sources(data.sources)
  }
  if data.definitions != () {
    heading(level: 2)[Definitions]
    for one in data.definitions {
      par(bold(one.name) + ": " + one.text)
      if one.sql != "" { sql(one.sql) }
    }
  }
  if data.parts.any(part => part.sql != ()) {
    pagebreak(weak: true)
    heading(level: 2)[SQL]
    each(part => part.sql != (), part => for one in part.sql {
      block(sticky: one.sql != "", above: 9pt, below: 5pt, {
        bold(one.name) + h(6pt) + muted(one.about)
        if one.given != () { linebreak() + code(one.given.join(", ")) }
      })
      if one.sql != "" { sql(one.sql) }
    })
  }
}
