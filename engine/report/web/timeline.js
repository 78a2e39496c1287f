// Panels along one axis, which can be zoomed.

/** @param {Figure} f @param {Timeline} t @param {Track} track @param {Extent} view @param {number} width @param {(view: Extent) => void} zoom */
function drawTrack(f, t, track, view, width, zoom) {
  const own = t.panels.map((_, i) => track.series.filter((s) => s.panel === i));
  const domains = t.panels.map((panel, i) => (i === 0 && track.backdrop?.y) || (panel.chances ? [0, 1] : extentOf(own[i], "y")));
  const rows = t.panels.map((panel) => panel.rows && wrapped(panel.rows, width * 0.25));
  const marginLeft = 14 + widest(domains.flatMap((y, i) => rows[i] ?? d3.ticks(y[0], y[1], 4).map(tickText)));
  const points = track.x.length > 0 ? track.series.filter((s) => !s.ends) : track.series;
  const right = width - 32;
  const panels = t.panels.map((panel, i) => {
    const last = i === t.panels.length - 1, lanes = rows[i], marginBottom = last ? 44 : 4, marginTop = lanes ? 8 : 22;
    const svg = plot({
      width, marginLeft, marginRight: width - right, marginTop, marginBottom, clip: true, opacity: { type: "identity" },
      height: marginTop + marginBottom + (lanes ? lanes.length * (tallest(lanes) + (lanes.length > 8 ? 0 : 8)) : panel.chances ? 70 : t.panels.length > 3 ? 100 : 160),
      x: {
        type: t.dates ? "utc" : "linear", domain: view, axis: last ? "bottom" : null, label: f.x, labelAnchor: "center", labelArrow: "none",
        ...(t.dates ? { ticks: width / 100 } : { ticks: ticksOf(points, view, width / 100), tickFormat: tickText }),
      },
      y: lanes ? rowScale(lanes) : { domain: domains[i], inset: i === 0 && track.backdrop ? 0 : 4, label: panel.y, labelArrow: "none", ticks: panel.chances ? 2 : 4, tickFormat: tickText, grid: true },
      marks: [backdropMark(i === 0 ? track.backdrop : undefined), own[i].map((s) => marksOf(s, view, d3.sum(own[i], (other) => other.y.length) > 150))],
    });
    const scale = d3.scaleLinear(view, [marginLeft, right]);
    const brush = d3.brushX().extent([[marginLeft, marginTop], [right, svg.height.baseVal.value - marginBottom]]).touchable(false);
    brush.on("end", ({ selection }) => selection && zoom([scale.invert(selection[0]), scale.invert(selection[1])]));
    d3.select(svg).append("g").attr("class", "brush").call(brush);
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
