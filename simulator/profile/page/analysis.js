// What the critical path is made of, and why each pipe stood still.

function showCriticalPath(profile, source) {
  const SHOWN = 9;
  const parts = pathShares(profile).map(([key, amount]) => ({
    label: `${shareName(key)} ${percent(amount, profile.cycles)}`,
    amount,
    paint: paintOf(key),
  }));

  // Unrolling and peeling give one op of the source many sites.
  const ops = [...groupBy(profile.sites, (site) => `${site.op} ${lineKey(site)}`).values()]
    .map((sites) => ({ ...sites[0], critical: sum(sites, (site) => site.critical) }))
    .filter((op) => op.critical > 0)
    .sort((a, b) => b.critical - a.critical)
    .slice(0, SHOWN);
  const row = (op) => [
    html("div.clip", {}, html("code", {}, shortOp(op.op)), " ", source.link(op)),
    stackedBar([{ label: op.op, amount: op.critical, paint: paintOf(op.isSync ? "signal" : op.pipe) }],
               ops[0].critical),
    html("div.number", {}, percent(op.critical, profile.cycles)),
  ];
  add("path",
      html("p.lead", {}, "The chain of instructions that the end of the run waited for."),
      stackedBar(parts, profile.cycles), legend(parts), html("div.bars", {}, ops.map(row)));
}

/** The parts of a pipe's time in which it was held up, the largest first. */
function stallParts({ stalled, flagsFrom }) {
  const paints = {
    launch: hatched("launch"),
    issue: hatched("S"),
    "cross-flag": hatched("critical"),
    barrier: hatched("text"),
    "queue-full": hatched("warning"),
  };
  const flags = Object.entries(flagsFrom).map(([pipe, amount]) => ({
    label: `flag from ${pipe}`,
    amount,
    paint: hatched(pipe),
  }));
  const others = Object.entries(stalled)
    .filter(([stall]) => stall !== "flag")
    .map(([stall, amount]) => ({
      label: stallName(stall),
      amount,
      paint: paints[stall] ?? hatched("signal"),
    }));
  return [...flags, ...others].sort((a, b) => b.amount - a.amount);
}

function showStalls(profile) {
  const LEAST_IN_LEGEND = 0.02;
  const keys = new Map([
    ["busy", paintOf("S")],
    ["busy with latency or overhead", faded("S", 50)],
  ]);
  const row = (spent) => {
    const { pipe, busy, available } = spent;
    const work = Math.min(spent.work, busy);
    const stalls = stallParts(spent);
    for (const { label, amount, paint } of stalls)
      if (amount > LEAST_IN_LEGEND * available) keys.set(label, paint);
    const parts = [
      { label: "busy at its full rate", amount: work, paint: paintOf(pipe) },
      { label: "busy with latency or overhead", amount: busy - work, paint: faded(pipe, 50) },
      ...stalls,
    ];
    const [worst] = stalls;
    return [
      html("b", { style: { color: paintOf(pipe) } }, pipe),
      stackedBar(parts, available),
      html("div.number", {}, percent(busy, available)),
      html("div.muted.clip", {}, worst && `${percent(worst.amount, available)} ${worst.label}`),
    ];
  };
  const kinds = [...groupBy(profile.pipes, (spent) => spent.kind)].map(([kind, pipes]) => [
    html("h3", {}, kind === "cube" ? "Cube cores" : "Vector cores"),
    pipes.sort(inPipeOrder).map(row),
  ]);
  add("stalls",
      html("p.lead", {}, "How busy each pipe was, and what held it up most."),
      html("div.bars", {}, kinds), legend([...keys].map(([label, paint]) => ({ label, paint }))));
}
