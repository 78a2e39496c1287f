// The figures that stand still: series, grids and states.

/** @param {Figure} f @param {number} width */
function drawSeries(f, width) {
  const x = f.backdrop?.x ?? (f.square ? /** @type {Extent} */ ([0, 1]) : extentOf(f.series, "x"));
  const y = f.backdrop?.y ?? (f.square ? [0, 1] : extentOf(f.series, "y"));
  const rows = f.rows && wrapped(f.rows, width * 0.4), names = f.names && wrapped(f.names, 110);
  const turned = names !== null && (widest(names) + 8) * names.length > width - 70;
  const crowded = d3.sum(f.series, (s) => (s.style === "dots" ? s.y.length : 0)) > 150, inset = f.backdrop ? 0 : 8;
  const marginBottom = 38 + (!names ? 0 : turned ? widest(names) : tallest(names) - 12);
  return stack([legend(f.series, width), plot({
    width, height: marginBottom + (rows ? 24 + rows.length * (tallest(rows) + 8) : 245), marginBottom, marginTop: 24, marginRight: 14,
    marginLeft: 14 + widest(rows ?? d3.ticks(y[0], y[1], 6).map(tickText)),
    x: {
      domain: x, inset: names ? 24 : inset, label: f.x, labelAnchor: "center", labelArrow: "none", tickRotate: turned ? -90 : 0, grid: rows !== null,
      ticks: names ? d3.range(0, names.length, Math.ceil(names.length / 30)) : ticksOf(f.series, x, Math.min(7, width / (45 + widest(x.map((v) => tickText(Math.round(v))))) - (rows ? 2 : 0))),
      tickFormat: names ? (i) => names[i] : tickText,
    },
    y: rows ? { ...rowScale(rows), grid: true } : { domain: y, insetTop: inset, insetBottom: y[0] === 0 ? 0 : inset, label: f.y, labelArrow: "none", ticks: 6, tickFormat: tickText, grid: !f.backdrop },
    marks: [backdropMark(f.backdrop), f.square ? Plot.line([[0, 0], [1, 1]], { stroke: grey, strokeWidth: 0.8 }) : null, f.series.map((s) => marksOf(s, [-Infinity, Infinity], crowded))],
  })]);
}

/** Every cell that is not 0 shows its number, however wide that makes the grid. @param {Figure} f @param {Grid} grid @param {number} room */
function drawGrid(f, grid, room) {
  const rows = wrapped(grid.rows, 120), columns = wrapped(grid.columns, 120), marginLeft = Math.max(widest(rows), widest([f.y])) + 12;
  const side = Math.max(widest(grid.cells.map((cell) => cell.text)) + 6, tallest(columns) + 4, Math.min(80, (room - marginLeft - 2) / columns.length));
  const turned = widest(columns) + 4 > side, marginTop = 26 + (turned ? widest(columns) : tallest(columns));
  const largest = d3.max(grid.cells, (cell) => cell.value) ?? 1;
  return stack([plot({
    width: Math.floor(marginLeft + side * columns.length + 2), height: marginTop + rows.length * Math.max(tallest(rows) + 6, Math.min(side, 250 / rows.length, 56)) + 2,
    marginLeft, marginTop, marginRight: 1, marginBottom: 1, padding: 0, round: false, opacity: { type: "identity" },
    x: { type: "band", axis: "top", domain: d3.range(columns.length), tickFormat: (i) => columns[i], tickSize: 0, tickPadding: 5, tickRotate: turned ? -90 : 0, label: f.x },
    y: { type: "band", domain: d3.range(rows.length), tickFormat: (i) => rows[i], tickSize: 0, tickPadding: 5, label: f.y, labelAnchor: "top" },
    marks: [
      Plot.frame({ stroke: grey, strokeOpacity: 0.4 }),
      Plot.cell(grid.cells, { x: "column", y: "row", fill: colours[0], inset: 0.5, fillOpacity: (cell) => 0.08 + 0.62 * Math.sqrt(Math.max(0, cell.value / largest)) }),
      Plot.text(grid.cells, { x: "column", y: "row", text: "text", title: (cell) => `${f.y} ${grid.rows[cell.row]}, ${f.x} ${grid.columns[cell.column]}` }),
    ],
  })]);
}

/** Puts the states on a ring, each with its chance of staying. @param {Diagram} diagram @param {number} width */
function drawStates({ names, cells }, width) {
  const x = (/** @type {number} */ i) => -Math.cos(2 * Math.PI * i / names.length), y = (/** @type {number} */ i) => Math.sin(2 * Math.PI * i / names.length);
  const moves = cells.filter((c) => c.row !== c.column && (names.length <= 4 || c.value >= 0.01)), states = d3.range(names.length), labels = wrapped(names, 64);
  const stays = (/** @type {number} */ i) => cells.find((c) => c.row === i && c.column === i)?.text;
  const r = names.length > 6 ? 22 : 30, height = names.length > 2 ? 280 : 150, rx = width / 2 - 40, ry = height / 2 - 40;
  /** A label lies beside its arrow, before the middle, where opposite arrows cross. @param {Cell} c */
  const beside = (c) => {
    const dx = (x(c.column) - x(c.row)) * rx, dy = (y(c.column) - y(c.row)) * ry, length = Math.hypot(dx, dy);
    const out = 0.065 + (9 + Math.abs(dy / length) * widest([c.text]) / 2) / length;
    return [x(c.row) * rx + 0.42 * dx - out * dy, y(c.row) * ry + 0.42 * dy + out * dx];
  };
  const centre = { x: (/** @type {number} */ i) => x(i) * rx, y: (/** @type {number} */ i) => y(i) * ry };
  return stack([plot({
    width, height, margin: 40, axis: null, x: { domain: [-rx, rx] }, y: { domain: [-ry, ry] }, color: { type: "identity" },
    marks: [
      Plot.arrow(moves, { x1: (c) => centre.x(c.row), y1: (c) => centre.y(c.row), x2: (c) => centre.x(c.column), y2: (c) => centre.y(c.column), bend: 15, inset: r + 3, stroke: grey, strokeWidth: (c) => 1 + 2 * c.value }),
      Plot.text(moves.filter((c) => names.length <= 4 || c.value >= 0.1), { x: (c) => beside(c)[0], y: (c) => beside(c)[1], text: "text" }),
      Plot.dot(states, { ...centre, r, fill: colourOf, fillOpacity: 0.2, stroke: colourOf }),
      Plot.text(states, { ...centre, text: (i) => labels[i] + (stays(i) ? `\n↻ ${stays(i)}` : ""), lineHeight: 1.2 }),
    ],
  })]);
}
