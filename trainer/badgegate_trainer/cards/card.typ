// One side of a card, from the elements of drawing.py. What users wrote arrives as strings, never as markup.
#let card = json(bytes(sys.inputs.values))
#let dot = 1in / card.dpi

#set document(title: card.title)
#set page(width: card.millimetres.at(0) * 1mm, height: card.millimetres.at(1) * 1mm, margin: 0pt, fill: white)
#set text(
  font: card.fonts,
  // Text is measured by its ink, so that no accent or tail leaves its place.
  top-edge: "bounds",
  bottom-edge: "bounds",
  // A full stop that hung outside its line would be clipped.
  overhang: false,
)
#set par(leading: 0.2em)

#let right-to-left = regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}]")
#let joined = regex("\\p{Arabic}")
#let direction(words) = if words.contains(right-to-left) { rtl } else { ltr }

// Two lines of about one length: broken at a space, or anywhere in a script that has none.
#let halved(words) = {
  let (parts, glue) = if " " in words { (words.split(" "), " ") } else { (words.clusters(), "") }
  if parts.len() < 2 { return words }
  let splits = range(1, parts.len()).map(cut => (parts.slice(0, cut).join(glue), parts.slice(cut).join(glue)))
  splits.sorted(key: lines => calc.max(..lines.map(str.len))).first().join(linebreak())
}

// The words at their full size if they fit; otherwise shrunk, on one line or two, whichever leaves them larger.
#let fitted(it, width, height) = context {
  let side = (left: left, center: center, right: right).at(it.side)
  let setting(body) = {
    let tracking = if it.text.contains(joined) { 0em } else { it.tracking * 1em }
    let lines = text(dir: direction(it.text), weight: it.weight, tracking: tracking, align(side, body))
    if it.caption != "" {
      lines = grid(columns: 2, column-gutter: 0.35em, align: horizon, text(size: 0.8em, it.caption), lines)
    }
    lines = text(size: it.size * dot, fill: rgb(it.colour), lines)
    let ink = measure(lines)
    let factor = calc.min(1, width / calc.max(ink.width, dot), height / calc.max(ink.height, dot))
    (factor: factor, body: box(width: ink.width + 0.01pt, lines))
  }
  let best = setting(it.text)
  if best.factor < 0.7 { best = (best, setting(halved(it.text))).sorted(key: each => each.factor).last() }
  block(
    // Measuring misses marks piled on one letter.
    width: width, height: height, clip: true,
    place(side + horizon, scale(best.factor * 100%, reflow: true, best.body)),
  )
}

#let paragraph(it, width, height) = context {
  let setting(size) = block(width: width, {
    set text(size: size * dot, top-edge: "cap-height", bottom-edge: "descender")
    set par(leading: 0.35em, spacing: 0.35em)
    for line in it.lines { align(center, par(text(dir: direction(line), line))) }
  })
  let size = it.size
  while size > 8 and measure(setting(size)).height > height { size -= 2 }
  pad(top: -8 * dot, block(width: width, height: height + 8 * dot, inset: (top: 8 * dot), clip: true, setting(size)))
}

#let stripes(it, width, height) = block(width: width, height: height, clip: true, {
  let bar = 24 * dot
  for number in range(calc.ceil((width + height) / (2 * bar))) {
    let x = 2 * bar * number
    place(polygon(fill: rgb(it.colour), (x, 0pt), (x + bar, 0pt), (x + bar - height, height), (x - height, height)))
  }
})

#for it in card.elements {
  let (width, height) = (it.box.width * dot, it.box.height * dot)
  place(top + left, dx: it.box.x * dot, dy: it.box.y * dot, if it.type == "paint" {
    rect(width: width, height: height, fill: rgb(it.colour), radius: it.radius * dot)
  } else if it.type == "words" {
    if height > width { rotate(-90deg, reflow: true, fitted(it, height, width)) } else { fitted(it, width, height) }
  } else if it.type == "picture" {
    let manner = if it.exact { (fit: "stretch", scaling: "pixelated") } else { (fit: "contain") }
    image(it.file, width: width, height: height, ..manner)
  } else if it.type == "stripes" {
    stripes(it, width, height)
  } else {
    paragraph(it, width, height)
  })
}
