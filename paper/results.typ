// The paper's numbers, tables and figures, read from results/.

#let file(experiment, name) = "/results/" + experiment + "/" + name
#let about(experiment) = json(file(experiment, "about.json"))

#let read-table(experiment, name) = csv(file(experiment, name), row-type: dictionary).map(row => {
  let value(text) = if text.match(regex("^[0-9.]+$")) != none { float(text) } else { text }
  row.pairs().map(((key, text)) => (key, value(text))).to-dict()
})

// The rows that have all the given values. It is an error if there is none.
#let pick(rows, ..values) = {
  let found = rows.filter(row => values.named().pairs().all(((key, value)) => row.at(key) == value))
  assert(found != (), message: "results/ has no row with " + repr(values.named()) + "; run experiments/reproduce.sh")
  found
}
#let one(rows, ..values) = pick(rows, ..values).first()
#let column(rows, key) = rows.map(row => row.at(key))

// A number to so many significant digits, or whole if it has more.
#let num(value, digits: 3) = {
  let places = if value == 0 { 0 } else { calc.max(0, digits - 1 - calc.floor(calc.log(value))) }
  let text = str(int(calc.round(value * calc.pow(10.0, places))))
  let text = "0" * calc.max(0, places + 1 - text.len()) + text
  let whole = text.slice(0, text.len() - places).rev().clusters().chunks(3).map(array.join).join(",").rev()
  if places == 0 { whole } else { whole + "." + text.slice(text.len() - places) }
}
#let count(value) = num(value, digits: 1)
#let percent(share) = num(100 * share, digits: 2) + "%"
#let short = num.with(digits: 2)
#let span(values, show-as: short) = (calc.min(..values), calc.max(..values)).map(show-as).dedup().join(" to ")

// A table with rules above and below, whose first `text-columns` columns are set left.
#let ruled(head, rows, text-columns: 1) = table(
  columns: head.len(),
  align: (x, _) => bottom + if x < text-columns { left } else { right },
  stroke: none,
  inset: (x: 5pt, y: 2.8pt),
  table.hline(),
  table.header(..head),
  table.hline(stroke: 0.4pt),
  ..rows.flatten(),
  table.hline(),
)

#let chart(experiment, name, width: 100%) = image(file(experiment, name + ".svg"), width: width)
