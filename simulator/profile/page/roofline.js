// Operations a second against operations a byte, for each unit of each kernel.

function rooflinePoints({ kernels, clockMHz }) {
  return kernels.flatMap((kernel) =>
    kernel.units
      .filter((unit) => unit.operations > 0 && kernel.bytes > 0)
      .map((unit) => ({
        kernel,
        kind: unit.kind,
        paint: paintOf(unit.kind === "cube" ? "M" : "V"),
        intensity: unit.operations / kernel.bytes,
        rate: (unit.operations / kernel.cycles) * clockMHz * 1e6,
        peak: (unit.operations / unit.leastCycles) * clockMHz * 1e6,
      })),
  );
}

/** Maps whole powers of ten around some values to a range of coordinates. */
function logAxis(values, from, to) {
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.5));
  const low = Math.min(Math.floor(Math.log10(Math.min(...values) / 1.5)), high - 2);
  const at = (value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low);
  const every = Math.ceil((high - low) / 6);
  const ticks = [];
  for (let power = low; power <= high; power += every) ticks.push(10 ** power);
  return { at, ticks, least: 10 ** low, most: 10 ** high };
}

function showRoofline(profile) {
  const [WIDTH, HEIGHT, LEFT, BOTTOM] = [420, 250, 44, 216];
  const points = rooflinePoints(profile);
  if (points.length === 0) {
    add("roofline", html("p.lead", {}, "No kernel both computes and uses global memory."));
    return;
  }
  const slopes = [["memory", profile.memoryGBps * 1e9], ["L2", profile.l2GBps * 1e9]];
  const ridges = points.flatMap((point) => slopes.map(([, rate]) => point.peak / rate));
  const x = logAxis([...points.map((point) => point.intensity), ...ridges], LEFT, WIDTH - 6);
  const y = logAxis(points.flatMap((point) => [point.rate, point.peak]), BOTTOM, 6);
  const line = (x1, y1, x2, y2, attributes) =>
    svg("line", { x1: x.at(x1), y1: y.at(y1), x2: x.at(x2), y2: y.at(y2), ...attributes });
  const label = (words, left, top, anchor) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, words);

  const grid = [
    x.ticks.map((tick) => [
      line(tick, y.least, tick, y.most, { class: "grid" }),
      label(metric(tick, ""), x.at(tick), BOTTOM + 14, "middle"),
    ]),
    y.ticks.map((tick) => [
      line(x.least, tick, x.most, tick, { class: "grid" }),
      label(metric(tick, ""), LEFT - 6, y.at(tick) + 4, "end"),
    ]),
    label("operations per byte of global memory", (LEFT + WIDTH) / 2, HEIGHT - 3, "middle"),
  ];

  const highest = Math.max(...points.map((point) => point.peak));
  const slopePaints = { memory: paintOf("MTE2"), L2: faded("MTE2", 40) };
  const roofs = slopes.map(([name, rate]) => {
    const start = Math.max(x.least, y.least / rate);
    return line(start, start * rate, highest / rate, highest,
                { class: "roof", style: { stroke: slopePaints[name] } });
  });
  const fastest = Math.max(...slopes.map(([, rate]) => rate));
  const ceilings = points.map(({ peak, paint }) =>
    line(peak / fastest, peak, x.most, peak, { class: "roof", style: { stroke: paint } }),
  );
  const dots = points.map(({ kernel, kind, paint, intensity, rate, peak }) =>
    svg("circle", {
      cx: x.at(intensity),
      cy: y.at(rate),
      r: 3.5 + 2.5 * Math.sqrt(kernel.cycles / profile.cycles),
      style: { fill: paint, stroke: paintOf("card"), strokeWidth: 1.5 },
      tip: () => [
        `${kernel.name}, ${kind} unit`,
        `${metric(rate, "op/s")}, ${percent(rate, peak)} of ${metric(peak, "op/s")}`,
        `${metric(intensity, "")} operations per byte`,
        `Memory behind L2 is busy ${percent(kernel.memoryCycles, kernel.cycles)} of the time`,
      ],
    }),
  );

  const units = [...groupBy(points, (point) => point.kind)].map(([kind, own]) => {
    const longest = own.reduce((a, b) => (b.kernel.cycles > a.kernel.cycles ? b : a));
    return { label: `${kind} at ${percent(longest.rate, longest.peak)} of its peak`, paint: longest.paint };
  });
  const memories = slopes.map(([name, rate]) => ({
    label: `${name} ${metric(rate, "B/s")}`,
    paint: slopePaints[name],
  }));
  add("roofline",
      html("p.lead", {}, "Simulated operations per second, under the chip's limits."),
      svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Roofline" },
          grid, roofs, ceilings, dots),
      legend([...units, ...memories]));
}
