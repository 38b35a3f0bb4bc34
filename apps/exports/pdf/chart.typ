// Draws the shapes that shapes.py has placed.
#import "look.typ": *

// `unit` is the length of one of the drawing's pixels. `cited` adds a citation to a value.
#let chart(drawing, unit, cited: (body, note) => body) = block(breakable: false, width: 100%, {
  let at(x, y, body) = place(top + left, dx: x * unit, dy: y * unit, body)
  set par(spacing: 7 * unit)
  par(bold(size: 14 * unit, drawing.title))
  set text(size: 12 * unit)
  if drawing.units != "" { par(muted(drawing.units)) }
  block(width: drawing.width * unit, height: drawing.height * unit, spacing: 10 * unit, {
    for shape in drawing.shapes {
      let colour = colours.at(shape.colour)
      if shape.kind == "line" {
        let (start, end) = (shape.from, shape.to).map(point => point.map(n => n * unit))
        at(0, 0, line(start: start, end: end, stroke: (paint: colour, thickness: shape.weight * unit)))
      } else if shape.kind == "box" {
        let (width, height) = (shape.width * unit, shape.height * unit)
        at(shape.x, shape.y, rect(width: width, height: height, radius: shape.radius * unit, fill: colour))
      } else {
        let words = text(fill: colour, weight: if shape.bold { 600 } else { 400 }, shape.text)
        let body = if shape.note == none { words } else { cited(text(number-width: "tabular", words), shape.note) }
        // On paper, so that no rule runs through it.
        let backed = box(fill: if shape.backed { colours.paper }, outset: 1.5 * unit, body)
        let side = (start: left, middle: center, end: right).at(shape.anchor)
        at(shape.x, shape.y - 16, box(width: shape.width * unit, height: 32 * unit, {
          set par(leading: 4 * unit)
          align(side + horizon, backed)
        }))
      }
    }
  })
  if drawing.footer != "" { par(muted(drawing.footer)) }
})
