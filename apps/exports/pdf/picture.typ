// One chart on a page of its own size.
#import "look.typ": *
#import "chart.typ": chart

#set page(width: 600pt, height: auto, margin: 12pt, fill: colours.paper)
#set text(font: sans, fill: colours.ink)

#chart(json(bytes(sys.inputs.data)), 1pt)
#if lacking != none { muted(size: 12pt, lacking) }
