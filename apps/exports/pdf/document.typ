// A pack: its heading, its answers, its annexes and the appendix. document.py makes the data.
#import "look.typ": *
#import "parts.typ": *
#import "chart.typ": chart
#import "appendix.typ": appendix

#let pack = json(bytes(sys.inputs.data))
#let short(words, most) = {
  let letters = words.replace("\n", " ").clusters()
  if letters.len() > most { letters.slice(0, most).join() + "…" } else { letters.join() }
}

#set document(title: short(pack.title, 200), author: pack.entity)
// Inter would otherwise turn -> into an arrow, and the x of 3x4 into a times sign.
#set text(font: sans, size: 9.5pt, fill: colours.ink, features: (calt: 0), hyphenate: false)
#set par(leading: 0.68em, spacing: 1.15em)
#set page(
  paper: "a4",
  margin: (x: 51pt, top: 58pt, bottom: 62pt),
  header: if pack.header != "" { align(right, text(size: 7.5pt, fill: colours.amber, pack.header)) },
  footer: context muted(size: 7.5pt, grid(
    columns: (1fr, auto),
    column-gutter: 16pt,
    (short(pack.entity, 36), short(pack.title, 70)).filter(words => words != none).join(" · "),
    numerals[Page #counter(page).display() of #counter(page).final().first()],
  )),
)
#show heading: set text(weight: 600, size: 9.5pt)
#show heading: set block(above: 16pt, below: 8pt)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 1): set block(above: 26pt, below: 10pt)
#show heading.where(level: 2): set text(size: 10.5pt)
// An id with no spaces may break anywhere, rather than run off the page.
#show regex("[!-~]{25,}"): it => it.text.clusters().chunks(4).map(letters => box(letters.join())).join()
// A line could otherwise end between a sign and its amount.
#show regex("[−+-][^\\s\\d]{1,3} ?\\d[\\d,.]*|−\\d[\\d,.]*"): box

#let blocks(all) = for (one, next) in all.zip(all.slice(calc.min(1, all.len())) + ((kind: none),)) {
  if one.kind == "heading" {
    heading(level: 2, bookmarked: false, spans(one.spans))
  } else if one.kind == "list" {
    block(for item in one.items {
      let columns = (item.depth * 14pt, 14pt, 1fr)
      block(spacing: 0.85em, grid(columns: columns, none, box(muted(item.marker)), spans(item.spans)))
    })
  } else if one.kind == "table" {
    grid-of(one)
  } else if one.kind == "chart" {
    block(spacing: 18pt, layout(room => chart(one, room.width / one.width, cited: cited)))
  } else {
    // A short one that leads in to a table, a list or a chart stays with it.
    block(sticky: next.kind in ("table", "list", "chart") and length(one.spans) < 250, par(spans(one.spans)))
  }
}

#let answer(part) = {
  if part.by_model != "" { block(sticky: true, muted(part.by_model)) }
  if part.said != "" { par(muted(part.said)) }
  for words in part.notices { notice(words) }
  if part.notices != () { v(6pt) }
  blocks(part.blocks)
  if part.notes != () {
    heading(level: 3, bookmarked: false)[Notes]
    set par(leading: 0.55em, spacing: 0.8em)
    for note in part.notes { par(muted(size: 7.5pt, note)) }
  }
}

#block(below: 14pt, {
  set par(leading: 0.45em, spacing: 10pt)
  par(bold(size: if pack.heading.len() > 140 { 12pt } else { 19pt }, pack.heading))
  if pack.subheading != "" { par(muted(size: 10.5pt, pack.subheading)) }
})
#if pack.facts != () { block(width: 100%, stroke: (top: 0.6pt + colours.ink, bottom: hairline), inset: (y: 8pt), below: 16pt, {
  set text(size: 8.5pt)
  let facts = pack.facts.map(((name, value)) => muted(size: 7.5pt, name) + linebreak() + value)
  let online = if pack.address != "" { align(right + bottom, link(pack.address, text(fill: colours.accent)[Open in Tieout])) }
  grid(columns: facts.map(_ => auto) + (1fr,), column-gutter: 28pt, ..facts, online)
}) }
#if lacking != none { notice(lacking) }
#for words in pack.notices { notice(words) }

#if pack.alone {
  if lacking != none or pack.notices != () { v(6pt) }
  answer(pack.parts.first())
} else {
  let summed = pack.parts.enumerate().filter(((_, part)) => part.period != "")
  let summary = summed.len() > 1
  if summary {
    heading[In brief]
    muted[Each section’s leading figure, and all that are material.]
    for (index, part) in summed {
      let place = label("part-" + str(index))
      heading(level: 2, bookmarked: false, link(place, {
        part.title
        h(1fr)
        muted(size: 7.5pt, weight: 400, context [Page #counter(page).at(place).first()])
      }))
      for words in part.notices { notice(words) }
      for one in part.key_figures { grid-of(one, above: 4pt) }
    }
  }
  for (index, part) in pack.parts.enumerate() {
    if part.period != "" and (summary or index > 0) { pagebreak(weak: true) }
    [#heading(part.title)#label("part-" + str(index))]
    if part.period != "" { block(above: 0pt, sticky: true, muted(part.period)) }
    answer(part)
  }
}

#for annex in pack.annexes {
  heading(annex.title)
  if annex.about != "" { block(sticky: true, annex.about) }
  for one in annex.tables { grid-of(one) }
}

#pagebreak(weak: true)
#appendix(pack.appendix)
