// Portraits as they will be printed, each over its name. What users wrote arrives as strings, never as markup.
#let sheet = json(bytes(sys.inputs.values))

#set document(title: sheet.title)
#set text(font: sheet.fonts, size: 7.5pt)
#set par(leading: 0.4em)
#set page(
  paper: "a4",
  margin: (x: 12mm, top: 20mm, bottom: 14mm),
  header: text(size: 11pt, weight: "semibold", sheet.title) + h(1fr) + context counter(page).display(),
)

#grid(columns: (1fr,) * 6, column-gutter: 3mm, row-gutter: 4mm, ..sheet.entries.map(entry => block(
  breakable: false, width: 100%, clip: true, inset: (bottom: 1mm), {
    if entry.picture != none {
      image(entry.picture, width: 100%)
    } else {
      block(width: 100%, height: 35.6mm, fill: rgb("#fdecec"), inset: 1.5mm, clip: true, {
        text(size: 6.5pt, fill: rgb("#a01010"), entry.problem)
      })
    }
    v(1.6mm, weak: true)
    text(size: 8.5pt, weight: "semibold", entry.name)
    linebreak()
    text(fill: luma(70), entry.details)
  },
)))
