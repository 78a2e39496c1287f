"use strict";

// The first are close to Okabe and Ito's. All show on white and on black.
const colours = ["#2a7fc1", "#d55e00", "#009e73", "#cc79a7", "#d69400", "#56b4e9", "#8f6fd0", "#a5714f", "#999933", "#d2446f", "#44aa99", "#7c8aa8"];
const symbols = [d3.symbolCircle, d3.symbolTriangle, d3.symbolSquare, d3.symbolDiamond, d3.symbolCross, d3.symbolWye, d3.symbolStar];
const dashes = ["none", "7 3", "2 2", "9 3 2 3", "4 5"];
const grey = "#8a949e";
const style = { font: "11px sans-serif", overflow: "visible", maxWidth: "none", background: "none" };
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = style.font;

/** @param {number} group */
const colourOf = (group) => (group < -1 ? "currentColor" : group < 0 ? grey : colours[group % colours.length]);
/** @param {number} group */
const dashesOf = (group) => dashes[Math.max(0, group) % dashes.length];
/** @param {number} group */
const symbolOf = (group) => symbols[Math.max(0, group) % symbols.length];
/** @param {string[]} texts */
const widest = (texts) => d3.max(texts.flatMap((text) => text.split("\n")), (line) => ruler.measureText(line).width) ?? 0;
/** @param {string[]} texts */
const tallest = (texts) => 12 * (d3.max(texts, (text) => text.split("\n").length) ?? 1);
/** @param {number} value */
const tickText = (value) => (value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e9) ? d3.format(".10~e") : d3.format(Math.abs(value) < 1e4 ? ".12~r" : ",.12~r"))(value);

/** Breaks labels into lines, so that none is cut. @param {string[]} texts @param {number} width */
function wrapped(texts, width) {
  const letters = Math.max(6, Math.floor(width / 6.5));
  const line = new RegExp(`.{1,${letters}}(?=\\s|$)|.{1,${letters}}`, "gsu");
  return texts.map((text) => (text.match(line) ?? []).map((part) => part.trim()).join("\n"));
}

/** @param {import("@observablehq/plot").PlotOptions} options */
const plot = (options) => /** @type {SVGSVGElement} */ (Plot.plot({ style, figure: false, ...options }));

/** Sets pictures above each other, in one. @param {SVGSVGElement[]} parts */
function stack(parts) {
  const svg = d3.create("svg");
  let height = 0;
  for (const part of parts) {
    svg.append(() => part).attr("y", height);
    height += part.height.baseVal.value + 3;
  }
  const width = d3.max(parts, (part) => part.width.baseVal.value) ?? 0;
  return /** @type {SVGSVGElement} */ (svg.attr("width", width).attr("height", height).attr("viewBox", `0 0 ${width} ${height}`).node());
}

/** @param {Key[]} keys @param {number} width */
function legend(keys, width) {
  const svg = d3.create("svg").attr("class", "legend").attr("width", width).style("font", style.font);
  const named = d3.groups(keys.filter((key) => key.name), (key) => key.name).map(([, same]) => same[0]);
  let x = 0, top = 0, bottom = 0;
  for (const key of named.length <= 30 ? named : []) {
    const [name] = wrapped([key.name], width - 40);
    const room = widest([name]) + 36;
    if (x + room > width) [x, top] = [0, bottom];
    const entry = svg.append("g").attr("transform", `translate(${x} ${top + 8})`).attr("fill", colourOf(key.group));
    if (key.style === "line" || key.style === "linedots") {
      entry.append("path").attr("d", "M0 0h22").attr("stroke", colourOf(key.group)).attr("stroke-width", 1.6).attr("stroke-dasharray", dashesOf(key.group));
    }
    if (key.style === "dots" || key.style === "linedots") entry.append("path").attr("d", d3.symbol(symbolOf(key.group), 36)()).attr("transform", "translate(11)");
    else if (key.style !== "line") entry.append("path").attr("d", "M2 -4h18v8h-18z").attr("opacity", key.style === "spans" ? 1 : 0.35);
    entry.selectAll().data(name.split("\n")).join("text").attr("x", 26).attr("y", (_, i) => 4 + 12 * i).attr("fill", "currentColor").text(String);
    x += room;
    bottom = Math.max(bottom, top + tallest([name]) + 4);
  }
  return /** @type {SVGSVGElement} */ (svg.attr("height", bottom).node());
}

/** The marks of a series' points within an extent. @param {Series} s @param {Extent} extent @param {boolean} crowded @returns {Mark[]} */
function marksOf(s, [from, to], crowded) {
  const ends = s.ends ?? s.x, last = s.style === "band" ? s.x : ends;
  const shown = d3.range(s.y.length).filter((i) => last[Math.min(i + 1, s.y.length - 1)] >= from && s.x[Math.max(i - 1, 0)] <= to || s.x[i] >= from && s.x[i] <= to);
  /** @param {number[]} values */
  const of = (values) => (/** @type {number} */ i) => values[i] ?? NaN;
  const x = of(s.x), y = of(s.y), end = of(ends), colour = colourOf(s.group);
  const label = s.labels ? (/** @type {number} */ i) => s.labels?.[i] : undefined;
  /** @param {number[]} points @param {number} group */
  const dots = (points, group) => Plot.dot(points, { x, y, title: label, fill: colourOf(group), symbol: symbolOf(group), r: crowded ? 2 : 3, fillOpacity: crowded ? 0.7 : 1 });
  const line = () => Plot.line(shown, { x, y, stroke: colour, strokeWidth: 1.6, strokeDasharray: dashesOf(s.group), strokeLinecap: "butt" });
  const faint = () => Plot.line(shown, { x, y, stroke: colour, strokeWidth: 0.8, strokeOpacity: 0.55 });
  if (s.groups) {
    // Many dots are one path, of strokes that have no length.
    const groups = d3.groups(shown.filter((i) => s.y[i] !== null), of(s.groups));
    return [faint(), groups.map(([group, points]) => shown.length < 1000 ? dots(points, group)
      : Plot.line(points.flatMap((i) => [i, -1]), { x, y, stroke: colourOf(group), strokeWidth: 2.5 }))];
  }
  switch (s.style) {
    case "line": return [line()];
    case "faint": return [faint()];
    case "dots": return [dots(shown, s.group)];
    case "linedots": return [line(), dots(shown, s.group)];
    case "marks": return [Plot.dot(shown, { x, y, title: label, stroke: colour, symbol: "star", r: 7, strokeWidth: 1.2 })];
    case "band": return [Plot.areaY(shown, { x, y1: y, y2: end, fill: colour, fillOpacity: 0.25 })];
    case "bars": return [Plot.rect(shown, { x1: x, x2: end, y1: 0, y2: y, fill: colour, fillOpacity: 0.35 })];
    case "spans": {
      const share = (/** @type {number} */ i) => (label ? 0.25 : 0.3 + 0.7 * (s.shares?.[i] ?? 1));
      const roomy = shown.filter((i) => label && end(i) > from && x(i) < to && end(i) - x(i) > (to - from) / 100);
      return [
        // The stroke keeps the shortest span a pixel wide.
        Plot.rect(shown, { x1: x, x2: end, y1: (i) => y(i) - 0.38, y2: (i) => y(i) + 0.38, title: label, fill: colour, stroke: colour, fillOpacity: share, strokeOpacity: label ? 1 : share }),
        Plot.text(roomy, { x: (i) => (Math.max(from, x(i)) + Math.min(to, end(i))) / 2, y, text: label }),
      ];
    }
  }
}

/** @param {Backdrop | undefined} backdrop @returns {Mark} */
function backdropMark(backdrop) {
  return backdrop && ((_, { x, y }, { marginLeft = 0, marginRight = 0, width = 0, height = 0 }) => {
    if (!x || !y) return null;
    const [left, right] = backdrop.x.map(x), [bottom, top] = backdrop.y.map(y), inner = width - marginLeft - marginRight;
    const clip = d3.create("svg:svg").attr("x", marginLeft).attr("width", inner).attr("height", height);
    clip.append("image").attr("href", backdrop.image).attr("preserveAspectRatio", "none")
      .attr("x", left - marginLeft).attr("y", top).attr("width", right - left).attr("height", bottom - top);
    return /** @type {SVGElement} */ (clip.node());
  });
}

/** @param {Series[]} series @param {"x" | "y"} axis @returns {Extent} */
function extentOf(series, axis) {
  const [least = 0, most = 1] = d3.extent(series.flatMap((s) => {
    const hasEnds = (s.style === "band") === (axis === "y");
    return [...d3.extent(s[axis]), ...d3.extent((hasEnds && s.ends) || []), axis === "y" && s.style === "bars" ? 0 : undefined];
  }), (value) => value);
  return least < most ? [least, most] : [least - 1, most + 1];
}

/** Ticks for an axis of whole numbers, which has none between them. @param {Series[]} series @param {Extent} extent @param {number} count */
function ticksOf(series, [from, to], count) {
  const ticks = d3.ticks(from, to, count);
  return series.every((s) => s.style === "bars" || s.x.every(Number.isInteger)) ? ticks.filter(Number.isInteger) : ticks;
}

/** An axis that names whole numbers, downwards. @param {string[]} rows */
const rowScale = (rows) => ({ domain: [rows.length - 0.5, -0.5], ticks: d3.range(rows.length), tickFormat: (/** @type {number} */ i) => rows[i], tickSize: 0, label: null });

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
    const dx = (x(c.column) - x(c.row)) * rx, dy = (y(c.column) - y(c.row)) * ry, out = 0.065 + 13 / Math.hypot(dx, dy);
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

/** @param {Figure} f @param {Timeline} t @param {Track} track @param {Extent} view @param {number} width @param {(view: Extent) => void} zoom */
function drawTrack(f, t, track, view, width, zoom) {
  const own = t.panels.map((_, i) => track.series.filter((s) => s.panel === i));
  const domains = t.panels.map((panel, i) => (i === 0 && track.backdrop?.y) || (panel.chances ? [0, 1] : extentOf(own[i], "y")));
  const rows = t.panels.map((panel) => panel.rows && wrapped(panel.rows, width * 0.25));
  const marginLeft = 14 + widest(domains.flatMap((y, i) => rows[i] ?? d3.ticks(y[0], y[1], 4).map(tickText)));
  const panels = t.panels.map((panel, i) => {
    const last = i === t.panels.length - 1, lanes = rows[i], marginBottom = last ? 44 : 4, marginTop = lanes ? 8 : 22;
    const svg = plot({
      width, marginLeft, marginRight: 20, marginTop, marginBottom, clip: true, opacity: { type: "identity" },
      height: marginTop + marginBottom + (lanes ? lanes.length * (tallest(lanes) + (lanes.length > 8 ? 0 : 8)) : panel.chances ? 70 : t.panels.length > 3 ? 100 : 160),
      x: {
        type: t.dates ? "utc" : "linear", domain: view, axis: last ? "bottom" : null, label: f.x, labelAnchor: "center", labelArrow: "none",
        ...(t.dates ? { ticks: width / 100 } : { ticks: ticksOf(own[0].filter((s) => !s.ends), view, width / 100).filter((v) => !track.backdrop || v >= 0), tickFormat: tickText }),
        ...(track.x.length === 0 && !t.dates ? { ticks: width / 100 } : {}),
      },
      y: lanes ? rowScale(lanes) : { domain: domains[i], inset: i === 0 && track.backdrop ? 0 : 4, label: panel.y, labelArrow: "none", ticks: panel.chances ? 2 : 4, tickFormat: tickText, grid: true },
      marks: [backdropMark(i === 0 ? track.backdrop : undefined), own[i].map((s) => marksOf(s, view, track.x.length > 150))],
    });
    const scale = d3.scaleLinear(view, [marginLeft, width - 20]);
    const brush = d3.brushX().extent([[marginLeft, marginTop], [width - 20, svg.height.baseVal.value - marginBottom]]).touchable(false);
    brush.on("end", ({ selection }) => selection && zoom([scale.invert(selection[0]), scale.invert(selection[1])]));
    d3.select(svg).insert("g", ":first-child").attr("class", "brush").call(brush);
    return svg;
  });
  const groups = (t.groups ?? []).map((name, group) => /** @type {Key} */ ({ name, group, style: t.panels.at(-1)?.chances ? "linedots" : "dots" }));
  return stack([legend([...groups, ...track.series], width), ...panels]);
}

/** Adds a timeline's controls, and returns what draws it. @param {Figure} f @param {Timeline} t @param {HTMLElement} canvas @param {() => void} redraw */
function timeline(f, t, canvas, redraw) {
  let track = t.tracks[0], whole = /** @type {Extent} */ ([0, 1]), view = whole;
  /** @param {number} index */
  function pick(index) {
    track = t.tracks[index];
    for (const s of track.series) s.x ??= track.x;
    const [from, to] = track.backdrop?.x ?? extentOf(track.series, "x"), margin = track.backdrop ? 0 : (to - from) / 200;
    view = whole = [from - margin, to + margin];
  }
  /** @param {Extent} wanted */
  function zoom([from, to]) {
    const length = Math.max((whole[1] - whole[0]) / 1e7, Math.min(to - from, whole[1] - whole[0]));
    const start = Math.max(whole[0], Math.min(from, whole[1] - length));
    view = [start, start + length];
    redraw();
  }
  const controls = d3.create("div").attr("class", "controls");
  if (t.tracks.length > 1) {
    controls.append("select").attr("aria-label", "Sequence").on("change", function () {
      pick(this.selectedIndex);
      redraw();
    }).selectAll().data(t.tracks).join("option").text((one) => one.name);
  }
  /** @type {[string, string, number, number][]} Each moves the view's ends by shares of its length. */
  const moves = [["+", "Zoom in", 0.25, -0.25], ["−", "Zoom out", -0.5, 0.5], ["←", "Earlier", -0.5, -0.5], ["→", "Later", 0.5, 0.5], ["All", "Show all", -1e8, 1e8]];
  for (const [text, name, left, right] of moves) {
    controls.append("button").text(text).attr("aria-label", name).attr("title", name)
      .on("click", () => zoom([view[0] + left * (view[1] - view[0]), view[1] + right * (view[1] - view[0])]));
  }
  canvas.before(/** @type {Node} */ (controls.node()));
  pick(0);
  return (/** @type {number} */ width) => drawTrack(f, t, track, view, width, zoom);
}

/** @param {Element | null} svg @param {string} title */
function save(svg, title) {
  const copy = d3.select(/** @type {SVGElement} */ (svg?.cloneNode(true))).attr("color", "#1f2933").style("background", "#fff");
  copy.selectAll(".brush").remove();
  const file = new Blob([new XMLSerializer().serializeToString(/** @type {Node} */ (copy.node()))], { type: "image/svg+xml" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${title}.svg` });
  link.click();
}

/** Prepares a figure. What it returns measures the room, and returns what draws the figure if that has changed. @param {Element} source */
function mount(source) {
  const f = /** @type {Figure} */ (JSON.parse(source.textContent ?? "")), { grid, diagram } = f;
  const caption = d3.select(source.parentElement).select("figcaption"), title = caption.text();
  const canvas = Object.assign(document.createElement("div"), { className: "canvas scroll" });
  source.replaceWith(canvas);
  caption.append("button").text("SVG").attr("aria-label", `Save ${title} as SVG`).on("click", () => save(canvas.firstElementChild, title));
  let width = 0;
  /** @type {(width: number) => SVGSVGElement} */
  const draw = f.timeline ? timeline(f, f.timeline, canvas, redraw) : (room) => (grid ? drawGrid(f, grid, room) : diagram ? drawStates(diagram, room) : drawSeries(f, room));
  function redraw() {
    try {
      canvas.replaceChildren(draw(width));
      d3.select(canvas.firstElementChild).attr("role", "img").attr("aria-label", title);
    } catch (error) {
      canvas.textContent = `This figure cannot be drawn: ${error}`;
    }
  }
  return () => {
    const room = Math.max(240, canvas.clientWidth);
    return () => {
      if (width === room) return;
      width = room;
      redraw();
    };
  };
}

const figures = Array.from(document.querySelectorAll("figure > script"), mount);

// All are measured before any is drawn, which spares a layout for each.
const measured = () => figures.map((measure) => measure());

let round = 0;

// The page can be read while the later figures are drawn.
async function drawInTurn() {
  document.body.ariaBusy = "true";
  const own = ++round;
  let rested = performance.now();
  for (const draw of measured()) {
    draw();
    if (performance.now() - rested < 100) continue;
    await new Promise((resume) => setTimeout(resume));
    if (own !== round) return;
    rested = performance.now();
  }
  document.body.ariaBusy = "false";
}

for (const row of document.querySelectorAll(".starred")) row.closest(".scroll")?.scrollTo(0, /** @type {HTMLElement} */ (row).offsetTop - 200);
addEventListener("resize", drawInTurn);
addEventListener("beforeprint", () => {
  d3.selectAll("main details").attr("open", "");
  for (const draw of measured()) draw();
});
void drawInTurn();
