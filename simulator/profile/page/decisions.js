// The account of `--explain`, and the buffers and flags that the kernel ended up with.

/** Each line at the margin starts a decision. The indented ones are its candidates or its details. */
function parseDecisions(text) {
  const decisions = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    if (!line.startsWith(" ") || decisions.length === 0) {
      const [, file, number, title] = line.match(/^(?:(.*?):(\d+)(?::\d+)?: )?(.*)$/s);
      decisions.push({ title, place: { file, line: Number(number ?? 0) }, options: [] });
      continue;
    }
    const [, star, words] = line.match(/^\s*(\* )?(.*)$/s);
    const priced = words.match(/^(.*): ((\d+) (?:simulated )?cycles.*|does not fit)$/);
    decisions.at(-1).options.push({
      isChosen: Boolean(star),
      name: priced?.[1] ?? words,
      outcome: priced?.[2].replace(/^\d+/, whole),
      cost: Number(priced?.[3] ?? 0),
    });
  }
  return decisions;
}

function decisionBox({ title, place, options }, source) {
  const SHOWN = 8;
  const shown = options.filter((option, index) => index < SHOWN || option.isChosen);
  const dearest = Math.max(...shown.map((option) => option.cost));
  const row = ({ isChosen, name, outcome, cost }) => {
    const tone = isChosen ? "chosen" : "muted";
    if (!outcome) return html(`div.note.${tone}`, {}, name);
    return [
      html(`div.${tone}`, {}, isChosen && html("span.good", {}, "✓ "), name),
      stackedBar([{ label: name, amount: cost, paint: paintOf(isChosen ? "good" : "launch") }], dearest),
      html(`div.number.${tone}`, {}, outcome),
    ];
  };
  const rest = options.filter((option) => !shown.includes(option));
  return html("div.choice", {},
              html("h3", {}, source.link(place), place.line > 0 && " ", title),
              html("div.bars", {}, shown.map(row)),
              rest.length > 0 &&
                html("details.muted", {}, html("summary", {}, `${rest.length} more`),
                     html("div.bars", {}, rest.map(row))));
}

/** `columns` are [heading, class], and each row has a cell for each. */
function planTable(title, columns, rows) {
  const SHOWN = 12;
  const cells = (tag, values) =>
    html("tr", {}, values.map((value, index) => html(tag, { class: columns[index][1] ?? "" }, value)));
  const table = (some) =>
    html("table.plan", {}, cells("th", columns.map(([heading]) => heading)),
         some.map((row) => cells("td", row)));
  return rows.length > 0 &&
    html("div.choice", {}, html("h3", {}, title), table(rows.slice(0, SHOWN)),
         rows.length > SHOWN &&
           html("details", {}, html("summary.muted", {}, `${rows.length - SHOWN} more`),
                table(rows.slice(SHOWN))));
}

function bufferTable({ places }, source) {
  const buffers = [...groupBy(places, (place) => place.buffer).values()].map((own) => ({
    ...own[0],
    addresses: [...new Set(own.map((place) => place.address))],
  }));
  const size = (buffer) => buffer.bytes * buffer.addresses.length;
  const row = (buffer) => [
    buffer.name, source.link(buffer), buffer.space, bytes(buffer.bytes), buffer.addresses.length,
    buffer.addresses.slice(0, 4).join(", ") + (buffer.addresses.length > 4 ? ", …" : ""),
  ];
  return planTable(
    "Buffers",
    [["Name", "code"], ["Made at"], ["In"], ["Size", "number"], ["Copies", "number"], ["Addresses"]],
    buffers.sort((a, b) => size(b) - size(a)).map(row),
  );
}

function syncTable({ sites }) {
  const synchronising = sites.filter((site) => site.isSync);
  const row = ([op, own]) => [
    shortOp(op), whole(own.length), whole(sum(own, (site) => site.runs)),
    whole(sum(own, (site) => sum(Object.values(site.stalled)))),
  ];
  return planTable(
    "Synchronisation",
    [["Op", "code"], ["Places", "number"], ["Runs", "number"], ["Stalled cycles", "number"]],
    [...groupBy(synchronising, (site) => site.op)].map(row),
  );
}

function showDecisions(profile, source) {
  const decisions = parseDecisions(profile.decisions).map((each) => decisionBox(each, source));
  const none = html("p.lead", {}, "No tiles were chosen for this run: the kernel came with its own.");
  add("decisions",
      html("div.columns", {},
           html("div", {}, decisions.length > 0 ? decisions : none, syncTable(profile)),
           html("div", {}, bufferTable(profile, source))));
}
