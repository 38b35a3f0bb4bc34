// The pieces that the body and the appendix are both made of.
#import "look.typ": *

#let hairline = 0.4pt + colours.hairline
#let code = text.with(font: mono, size: 0.88em)
#let numerals = text.with(number-width: "tabular")
#let entry(number) = label("figure-" + str(number))
#let note-colour(note) = if note.warned { colours.amber } else { colours.accent }

// In a box, a figure is never parted from its number, nor reordered by right-to-left words beside it.
#let cited(body, note) = link(entry(note.number), box({
  body
  h(0.12em)
  // With no brackets, on a page printed in black it would read as a power.
  let number = "[" + str(note.number) + if note.warned { "!" } + "]"
  text(fill: note-colour(note), weight: 400, super(typographic: false, size: 0.66em, number))
}))

#let warned = underline.with(stroke: (paint: colours.amber, dash: "densely-dotted"), offset: 2pt)
#let styles = (
  strong: bold,
  emphasis: emph,
  code: code,
  muted: muted,
  citation: text.with(fill: colours.accent, weight: 400, size: 0.82em),
  warned: warned,
  held: text.with(fill: colours.green),
  failed: bold.with(fill: colours.red),
)

// In a table's cell a figure carries no number, as the row ends with its citations.
#let spans(line, in-cell: false, hang: false) = for span in line {
  let (words, note) = (span.text, span.at("note", default: none))
  let body = if hang and line.len() == 1 and words.starts-with("(") and words.ends-with(")") {
    words.slice(0, -1) + box(width: 0pt, align(left, ")"))
  } else { words }
  let body = styles.at(span.at("style", default: ""), default: it => it)(body)
  if note != none and in-cell {
    link(entry(note.number), box(if note.warned { warned(body) } else { body }))
  } else if note != none {
    cited(body, note)
  } else if "to" in span {
    link(entry(span.to), body)
  } else if span.at("link", default: "") != "" {
    link(span.link, text(fill: colours.accent, body))
  } else { body }
}

#let notice(words) = block(
  width: 100%,
  fill: colours.amber-wash,
  stroke: (left: 1.5pt + colours.amber),
  inset: (x: 9pt, y: 7pt),
  spacing: 6pt,
  text(size: 9pt, words),
)

#let length(line) = line.map(span => span.text.len()).sum(default: 0)
// What cannot break and is taller than a page would lose its end.
#let tall(row) = row.cells.any(line => length(line) > 60)

#let grid-of(data, above: 14pt) = block(above: above, below: 14pt, breakable: data.rows.len() > 10 or data.rows.any(tall), {
  set text(size: data.size * 1pt)
  set par(leading: 0.45em)
  let last = data.widths.len() - 1
  let cells(lines, style, ..look) = lines.zip(data.numeric).map(((line, numeric)) => {
    let body = style(spans(line, in-cell: true, hang: numeric))
    table.cell(..look, if numeric { numerals(body) } else { body })
  })
  let rule = 0.5pt + colours.ink
  table(
    columns: data.widths.map(width => width * 1pt),
    align: (x, y) => (if data.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (y: 0.56em, left: if x == 0 { 0em } else { 0.6em }, right: if x == last { 0.1em } else { 0.5em }),
    stroke: (_, y) => (bottom: if y == 0 { 0.5pt + colours.muted } else { hairline }),
    table.header(..cells(data.headings, muted.with(number-width: "proportional"))),
    ..for row in data.rows {
      if row.role == "total" {
        cells(row.cells, bold, breakable: tall(row), stroke: (top: rule, bottom: rule))
        (table.cell(colspan: last + 1, inset: 0.8pt, stroke: (top: rule, bottom: rule), none),)
      } else if row.role == "subtotal" {
        cells(row.cells, bold, breakable: tall(row), stroke: (top: rule))
      } else {
        cells(row.cells, if row.role == "others" { muted } else { it => it }, breakable: tall(row))
      }
    },
  )
  if data.note != "" { block(above: 6pt, muted(size: 7.5pt, data.note)) }
})
