// A page for each letter, to learn which of them no font has.
#import "look.typ": sans

#set page(width: 20pt, height: 20pt, margin: 0pt)
#set text(font: sans)
#for letter in json(bytes(sys.inputs.data)) { page(letter) }
