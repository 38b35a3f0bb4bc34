// The pages' colours and type, as static/tieout.css has them.
#let sans = "Inter"
#let mono = "DejaVu Sans Mono" // comes with Typst

#let colours = (
  ink: rgb("#1c2027"),
  muted: rgb("#5f6673"),
  edge: rgb("#c6c9d0"),
  hairline: rgb("#e4e5e8"),
  wash: rgb("#f2f3f4"),
  paper: white,
  accent: rgb("#3350c4"),
  green: rgb("#1a7345"),
  amber: rgb("#855400"),
  amber-wash: rgb("#fdf4df"),
  red: rgb("#b3261e"),
  total: rgb("#2b3240"),
  up: rgb("#3350c4"),
  down: rgb("#a9b6ea"),
)

#let muted = text.with(fill: colours.muted)
#let bold = text.with(weight: 600)

#let lacking = if json(bytes(sys.inputs.lacking)) {
  "No font on the server has some of the letters here. Each is shown as its Unicode number, such as [U+682A]."
}
