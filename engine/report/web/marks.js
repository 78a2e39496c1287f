// What all figures share: colours, labels, legends and the marks of a series.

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
  return backdrop && ((_index, { x, y }, _values, { marginLeft = 0, marginRight = 0, width = 0, height = 0 }) => {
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
  return series.length > 0 && series.every((s) => s.style === "bars" || s.x.every(Number.isInteger)) ? ticks.filter(Number.isInteger) : ticks;
}

/** An axis that names whole numbers, downwards. @param {string[]} rows */
const rowScale = (rows) => ({ domain: [rows.length - 0.5, -0.5], ticks: d3.range(rows.length), tickFormat: (/** @type {number} */ i) => rows[i], tickSize: 0, label: null });
