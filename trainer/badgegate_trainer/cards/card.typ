// One card. Every place comes from render.py, in printer dots; what users wrote arrives as strings, never as markup.
#let card = json(bytes(sys.inputs.card))
#let places = card.places
#let dot = 1in / card.dpi
#let colour = rgb(card.colour)

#set document(title: card.name)
#set page(width: card.millimetres.at(0) * 1mm, height: card.millimetres.at(1) * 1mm, margin: 0pt, fill: white)
// After the card's own font, the usual sans faces of Linux, Windows and macOS; then whichever font has the glyph.
#set text(
  font: (
    card.font, "Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK SC", "Segoe UI", "Microsoft YaHei",
    "Geeza Pro", "PingFang SC",
  ),
  // Text is measured by its ink, so that no accent or tail leaves its place.
  top-edge: "bounds",
  bottom-edge: "bounds",
)
#set par(leading: 0.2em)

#let at(spot, body) = place(
  top + left, dx: spot.x * dot, dy: spot.y * dot, block(width: spot.width * dot, height: spot.height * dot, body),
)
#let paint(spot, fill) = at(spot, rect(width: 100%, height: 100%, fill: fill))

// Two lines of about one length: broken at a space, or anywhere in a script that has none.
#let halved(words) = {
  let (parts, glue) = if " " in words { (words.split(" "), " ") } else { (words.clusters(), "") }
  if parts.len() < 2 { return words }
  let splits = range(1, parts.len()).map(cut => (parts.slice(0, cut).join(glue), parts.slice(cut).join(glue)))
  splits.sorted(key: lines => calc.max(..lines.map(str.len))).first().join(linebreak())
}

// The words at their full size if they fit; otherwise shrunk, on one line or two, whichever leaves them larger.
#let fitted(words, width, height, side, size, ..style) = context {
  let direction = if words.contains(regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}]")) { rtl } else { ltr }
  let setting(body) = {
    let lines = text(size: size * dot, dir: direction, ..style, align(side, body))
    let ink = measure(lines)
    let factor = calc.min(1, width * dot / calc.max(ink.width, dot), height * dot / calc.max(ink.height, dot))
    (factor: factor, body: box(width: ink.width + 0.01pt, lines))
  }
  let best = setting(words)
  if best.factor < 0.6 { best = (best, setting(halved(words))).sorted(key: each => each.factor).last() }
  block(
    // Measuring misses marks piled on one letter.
    width: width * dot, height: height * dot, clip: true,
    place(side + horizon, scale(best.factor * 100%, reflow: true, best.body)),
  )
}
#let letter(spot, words, ..style) = at(spot, fitted(words, spot.width, spot.height, ..style))

#paint(places.band, colour)
#paint(places.foot, colour)
#if card.logo != none {
  at(places.logo, rect(
    width: 100%, height: 100%, fill: white, radius: 4 * dot, inset: 2 * dot,
    image(read(card.logo, encoding: none), width: 100%, height: 100%, fit: "contain"),
  ))
}
#letter(places.organisation, card.organisation, left, 32, weight: "semibold", fill: rgb(card.band_text))
#letter(places.role, upper(card.role), right, 23, weight: "medium", tracking: 0.07em, fill: rgb(card.band_text))
#letter(places.name, card.name, left, 41, weight: "semibold", fill: black)
#at(places.expiry, rotate(-90deg, reflow: true, fitted(
  "VALID UNTIL  " + card.expires, places.expiry.height, places.expiry.width, center, 21,
  weight: "medium", tracking: 0.08em, fill: black,
)))

#paint(places.keyline, black)
#paint(places.gap, white)
#at(places.portrait, image(
  read("portrait.rgb", encoding: none),
  format: (encoding: "rgb8", width: int(places.portrait.width), height: int(places.portrait.height)),
  width: 100%, height: 100%, fit: "stretch", scaling: "pixelated",
))

// One filled outline: a viewer may smooth an image, and shows seams between separate squares.
#let module = places.code.width / card.modules * dot
#at(places.code, curve(fill: black, stroke: none, ..for (row, start, end) in card.runs {
  let (x0, x1, y0, y1) = (start * module, end * module, row * module, (row + 1) * module)
  (curve.move((x0, y0)), curve.line((x1, y0)), curve.line((x1, y1)), curve.line((x0, y1)), curve.close(mode: "straight"))
}))
