// One card. Every place comes from places.py, in printer dots; what users wrote arrives as strings, never as markup.
#let card = json(bytes(sys.inputs.values))
#let places = card.places
#let dot = 1in / card.dpi
#let colour = rgb(card.colour)

#set document(title: card.name)
#set page(width: card.millimetres.at(0) * 1mm, height: card.millimetres.at(1) * 1mm, margin: 0pt, fill: white)
#set text(
  font: card.fonts,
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
// In a place that is taller than it is wide, things are turned to read upwards.
#let along(spot, draw) = at(spot, if spot.height > spot.width {
  rotate(-90deg, reflow: true, draw(spot.height, spot.width))
} else { draw(spot.width, spot.height) })
#let letter(spot, words, ..style) = along(spot, (width, height) => fitted(words, width, height, ..style))

#paint(places.band, colour)
#if "foot" in places { paint(places.foot, colour) }
#if card.logo {
  along(places.logo, (width, height) => rect(
    width: width * dot, height: height * dot, fill: white, radius: 4 * dot, inset: 2 * dot,
    image("logo.png", width: 100%, height: 100%, fit: "contain"),
  ))
}
#let style = if card.upright {
  (organisation: (right, 46), role: (left, 30), name: (center, 44))
} else {
  (organisation: (left, 32), role: (right, 23), name: (left, 41))
}
#letter(places.organisation, card.organisation, ..style.organisation, weight: "semibold", fill: rgb(card.band_text))
#letter(places.role, upper(card.role), ..style.role, weight: "medium", tracking: 0.07em, fill: rgb(card.band_text))
#letter(places.name, card.name, ..style.name, weight: "semibold", fill: black)
#letter(places.expiry, "VALID UNTIL  " + card.expires, center, 21, weight: "medium", tracking: 0.08em, fill: black)

#paint(places.keyline, black)
#paint(places.gap, white)
#at(places.portrait, image("portrait.jpg", width: 100%, height: 100%, fit: "stretch", scaling: "pixelated"))
#at(places.code, image(bytes(card.code), format: "svg", width: 100%, height: 100%))
