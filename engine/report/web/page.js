// Puts each figure in its place.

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

for (const box of document.querySelectorAll(".scroll:has(.starred)")) {
  const winner = /** @type {HTMLElement} */ (box.querySelector(".starred"));
  if (winner.offsetTop > box.clientHeight - 40) box.scrollTo(0, winner.offsetTop - 200);
}
addEventListener("resize", drawInTurn);
addEventListener("beforeprint", () => {
  d3.selectAll("main details").attr("open", "");
  for (const draw of measured()) draw();
});
void drawInTurn();
