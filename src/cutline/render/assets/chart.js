// Draws the marks and the ticks of a figure. Its words are in the page, and its numbers come ready made.

const MARGIN = { left: 44, right: 18, top: 8, bottom: 22 };
// The tables that the controls keep up to date.
const liveTables = {};

function evenTicks(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10, 20].find((times) => (high - low) / (times * unit) <= most);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => tidy((first + i) * step, 15));
}

// Midnights, or over a longer time the starts of months.
function dateTicks(low, high, most) {
  const DAY = 864e5;
  if (high - low < 90 * DAY) return evenTicks(low / DAY, high / DAY, most).filter(Number.isInteger).map((day) => day * DAY);
  const [first, last] = [low, high].map((time) => new Date(time)).map((date) => 12 * date.getUTCFullYear() + date.getUTCMonth());
  const step = [1, 2, 3, 6].find((months) => (last - first) / months <= most) ?? 12 * Math.ceil((last - first) / most / 12);
  const months = Array.from({ length: last - first }, (_, i) => first + 1 + i).filter((month) => month % step === 0);
  return months.map((month) => Date.UTC(Math.floor(month / 12), month % 12));
}

function valuesOf(layers, side) {
  return layers.flatMap((layer) => (layer[side] ? layer.rows.map((row) => row[layer[side]]) : [])).filter(Number.isFinite);
}

function endsOf(axis, layers, side) {
  const values = valuesOf(layers, side);
  if (axis.log) return [Math.min(axis.low, ...values), axis.high];
  const low = axis.low ?? Math.min(0, ...values);
  if (axis.high !== null) return [low, axis.high];
  // Far above its baseline a curve is of no interest, unless the dot is there.
  const [rules, dots] = ["rule", "dot"].map((mark) => valuesOf(layers.filter((layer) => layer.mark === mark), side));
  const reach = Math.max(2 * Math.max(...rules) - low, ...dots);
  const high = Math.min(Math.max(...values), reach > low ? reach : Infinity);
  return [low, high > low ? high + (high - low) / 20 : low + 1];
}

// Where few thresholds cost little enough to be on the chart, the axis closes in on those.
function closedIn(chart, layers) {
  if (!chart.layers.some((layer) => layer.live === "trivial")) return chart.x;
  const [curve, ceiling] = [layers.find((layer) => layer.mark === "line"), endsOf(chart.y, layers, "y")[1]];
  const near = curve.rows.filter((_, at) => curve.rows.slice(Math.max(at - 1, 0), at + 1).some((row) => row[curve.y] <= ceiling));
  const values = valuesOf([{ ...curve, rows: near }, ...layers.filter((layer) => layer.mark === "dot")], "x");
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const sliver = high > low && high - low < (chart.x.high - chart.x.low) / 3;
  return sliver ? { ...chart.x, low: low - (high - low) / 10, high: high + (high - low) / 20 } : chart.x;
}

function rowsOf(layer) {
  if (layer.live) return liveTables[layer.live];
  const columns = Object.entries(layer.columns);
  return columns[0][1].map((_, at) => Object.fromEntries(columns.map(([name, values]) => [name, values[at]])));
}

function scaleOf(axis, layers, side, from, to, most) {
  const [low, high] = endsOf(axis, layers, side);
  const bend = axis.log ? Math.log10 : (value) => value;
  const ticks = axis.log
    ? evenTicks(bend(low), bend(high), most).filter(Number.isInteger).map((power) => 10 ** power)
    : (axis.dates ? dateTicks : evenTicks)(low, high, most);
  const place = (value) => from + ((bend(value) - bend(low)) / (bend(high) - bend(low))) * (to - from);
  return { ticks, place, within: (value) => place(Math.min(Math.max(value, low), high)) };
}

function tickText(axis, value) {
  if (axis.dates) return new Date(value).toISOString().slice(0, axis.high - axis.low < 90 * 864e5 ? 10 : 7);
  if (axis.percent) return `${tidy(100 * value)}%`;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return tidy(value, 3).toExponential();
  const [unit, letter] = [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]].find(([least]) => size >= least) ?? [1, ""];
  return tidy(value / unit) + letter;
}

function markOf(layer, x, y, box) {
  const known = layer.rows.filter((row) => !Number.isNaN(row[layer.x]) && !Number.isNaN(row[layer.y]));
  const finite = known.filter((row) => Number.isFinite(row[layer.x]) && Number.isFinite(row[layer.y]));
  const tenths = (pixels) => Math.round(10 * pixels) / 10;
  const point = (row, up = layer.y) => `${tenths(x.place(row[layer.x]))},${tenths(y.place(row[up]))}`;
  const each = (rows, draw) => rows.map(draw).join("");
  // A marker whose threshold lies off the axis stands on its edge.
  const circle = (radius) => (row) =>
    `M${x.within(row[layer.x]) - radius},${y.within(row[layer.y])}a${radius},${radius} 0 1 0 0,-.01z`;
  const paths = {
    line: () => each(finite, (row, i) => (i ? "L" : "M") + point(row)),
    step: () => each(finite, (row, i) => (i ? `V${tenths(y.place(row[layer.y]))}L` : "M") + point(row)),
    band: () => paths.line() + each([...finite].reverse(), (row) => `L${point(row, layer.to)}`),
    bar: () => each(finite, (row) => `M${point(row)}H${x.place(row[layer.to])}V${box.bottom}H${x.place(row[layer.x])}z`),
    rule: () =>
      each(known, (row) =>
        layer.x ? `M${x.within(row[layer.x])},${box.top}V${box.bottom}` : `M${box.left},${y.place(row[layer.y])}H${box.right}`,
      ),
    dot: () => each(known, circle(5)),
    ring: () => each(known, circle(8)),
  };
  return `<path class="${layer.mark}${layer.dashed ? " dashed" : ""}" style="color:${layer.colour}" d="${paths[layer.mark]()}"/>`;
}

// The axes, the curves and the markers.
function chartMarkup(chart, width, height) {
  const box = { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom };
  const layers = chart.layers.map((layer) => ({ ...layer, rows: rowsOf(layer) }));
  const x = scaleOf(closedIn(chart, layers), layers, "x", box.left, box.right, width < 260 ? 3 : 5);
  const y = scaleOf(chart.y, layers, "y", box.bottom, box.top, 5);
  const across = x.ticks.map((tick) => [x.place(tick), tickText(chart.x, tick)]);
  const up = y.ticks.map((tick) => [y.place(tick), tickText(chart.y, tick)]);
  const isMarker = (layer) => layer.mark === "dot" || layer.mark === "ring";
  const marks = (markers) => layers.filter((layer) => isMarker(layer) === markers).map((layer) => markOf(layer, x, y, box));
  // An inner svg cuts the curves off at the axes. Markers may reach over them.
  const [left, top, wide, high] = [box.left - 1, box.top - 1, box.right - box.left + 2, box.bottom - box.top + 2];
  const axes = [
    ...across.map(([at, text]) => `<path class="grid" d="M${at},${box.top}V${box.bottom}"/><text x="${at}" y="${height - 5}" text-anchor="middle">${text}</text>`),
    ...up.map(([at, text]) => `<path class="grid" d="M${box.left},${at}H${box.right}"/><text x="${box.left - 7}" y="${at + 4}" text-anchor="end">${text}</text>`),
  ];
  const opening = `<svg x="${left}" y="${top}" width="${wide}" height="${high}" viewBox="${left} ${top} ${wide} ${high}">`;
  return [axes, [opening, ...marks(false), "</svg>"], marks(true)].map((pieces) => pieces.join(""));
}

function drawCharts(within, fixedWidth) {
  // All are measured before any is drawn, so that the page is laid out once.
  const sized = [...within.querySelectorAll("svg[data-chart]")].map((svg) => [svg, fixedWidth ?? Math.max(svg.clientWidth, 200)]);
  for (const [svg, width] of sized) {
    const height = Math.round(width * 0.62);
    if (!svg.children.length) svg.innerHTML = "<g></g>".repeat(3);
    if (svg.getAttribute("viewBox") !== `0 0 ${width} ${height}`) svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    // Laying out the ticks' text is the slow part, so only what has changed is replaced.
    chartMarkup(page.charts[svg.dataset.chart], width, height).forEach((markup, place) => {
      const group = svg.children[place];
      if (group.drawn !== markup) group.innerHTML = group.drawn = markup;
    });
  }
}
