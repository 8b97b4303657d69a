// The marks around a block of cards, which sheets.py lays in. Lengths are millimetres.
#let sheet = json(bytes(sys.inputs.values))
#let (across, down) = sheet.card.map(length => length * 1mm)
#let (x0, y0) = sheet.corner.map(length => length * 1mm)
#let (x1, y1) = (x0 + sheet.columns * across, y0 + sheet.rows * down)

#set page(width: sheet.paper.at(0) * 1mm, height: sheet.paper.at(1) * 1mm, margin: 0pt)
#set text(font: sheet.fonts, size: 7pt)
#set line(stroke: 0.3pt)
#let draw(start, end) = place(line(start: start, end: end))
#let sideways(x, y, body) = place(dx: x, dy: y, rotate(90deg, reflow: true, body))

// Cards touch, so that one cut serves two. These marks are in the margin; sheets.py draws those between cards.
#for column in range(sheet.columns + 1) {
  let x = x0 + column * across
  draw((x, y0 - 1.5mm), (x, y0 - 7mm))
  draw((x, y1 + 1.5mm), (x, y1 + 7mm))
}
#for row in range(sheet.rows + 1) {
  let y = y0 + row * down
  draw((x0 - 1.5mm, y), (x0 - 7mm, y))
  draw((x1 + 1.5mm, y), (x1 + 7mm, y))
}

#let (ruler, zero) = (x0 - 8mm, y0 + 4mm)
#draw((ruler, zero), (ruler, zero + 100mm))
#for tick in range(101) {
  let (y, whole) = (zero + tick * 1mm, calc.rem(tick, 10) == 0)
  draw((ruler, y), (ruler - if whole { 2.6mm } else if calc.rem(tick, 5) == 0 { 1.9mm } else { 1.2mm }, y))
  if whole { sideways(ruler - 5mm, y - 5mm, box(width: 10mm, align(center, str(tick)))) }
}
#sideways(x1 + 9mm, zero)[
  The ruler must be 100 mm long. If it is not, print again at "Actual size" or 100%, not "Fit to page".
]

#if sheet.trial {
  place(dx: x0, dy: y1 + 13mm, block(width: x1 - x0, text(size: 10pt)[
    #text(size: 14pt, weight: "semibold")[Try this sheet at a door]

    + Check that the ruler is 100 mm long.
    + Cut out the cards, and put them in the holders or laminate that you will use.
    + Each card on the left must open the door. If one does not, print on matt paper at the best quality.
    + Each card on the right has the wrong portrait for its code, and must be refused.
    + Shred them all. Those on the left are working cards.
  ]))
}
