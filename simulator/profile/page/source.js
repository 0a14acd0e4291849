// The source, with the cycles and the findings of each line.

/** For a tooltip: the place of a site and the text there. */
function quoteSite(site) {
  return html("div.clip.muted", {}, placeName(site), " ", html("code", {}, site.source.text.trim()));
}

/** Colours comments, values and the names of ops. It suits MLIR, and does Python no harm. */
function highlight(text) {
  const tokens = /(\/\/.*|#\s.*)|(%[\w$.-]+)|(\b[a-z_]\w*(?:\.[a-zA-Z_]\w*)+)/g;
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(tokens)) {
    const kind = match[1] ? "comment" : match[2] ? "value" : "operation";
    pieces.push(text.slice(done, match.index), html(`span.${kind}`, {}, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

class SourceListing {
  static COLUMNS = [
    ["Critical", "The share of the critical path"],
    ["", "Busy cycles by pipe, against the busiest line"],
    ["Busy", "Cycles in which pipes worked on it or issued it, summed over cores"],
    ["Stalled", "Cycles in which it held a pipe still, summed over cores"],
    ["Runs", "Instructions that it handed to pipes, on all cores"],
  ];

  constructor(profile, view) {
    Object.assign(this, { profile, view, rows: new Map() });
    const lines = [...profile.lines.values()];
    this.busiest = lines.reduce((most, line) => Math.max(most, line.busy + line.issue), 0);
    const notes = profile.report.findings.flatMap((finding) =>
      finding.locations.map((place, index) => ({ finding, place, isFirst: index === 0 })),
    );
    this.notes = groupBy(notes, (note) => lineKey(note.place));

    const weight = ({ file }) => sum(lines, (line) => (line.file === file ? line.critical : 0));
    const files = [...profile.sources].sort((a, b) => weight(b) - weight(a));
    const unplaced = groupBy(lines.filter((line) => !line.line), (line) => line.file);
    for (const file of unplaced.keys()) files.push({ file, lines: [[0, "(no source line)"]] });
    add("source", files.map((file) => this.listing(file)));

    view.onSelect.push((line) => {
      document.querySelector("tr.selected")?.classList.remove("selected");
      const row = line && this.rows.get(lineKey(line));
      row?.classList.add("selected");
      if (row) this.scrollListingTo(row);
    });
    const hottest = lines.reduce((a, b) => (b.critical > a.critical ? b : a), lines[0]);
    const first = notes[0]?.place ?? hottest;
    if (first && this.rows.has(lineKey(first))) this.scrollListingTo(this.rows.get(lineKey(first)));
  }

  /** Leaves the page itself where it is. */
  scrollListingTo(row) {
    const listing = row.closest(".listing");
    const offset = row.offsetTop - listing.scrollTop;
    if (offset < 0 || offset > listing.clientHeight - 40)
      listing.scrollTop = row.offsetTop - listing.clientHeight / 3;
  }

  /** A link that selects a line and shows it, or plain text if the page lacks that line. */
  link(place) {
    const row = place.line && this.rows.get(lineKey(place));
    if (!row) return placeName(place);
    const onclick = (event) => {
      event.preventDefault();
      this.view.select(this.profile.lines.get(lineKey(place)) ?? null);
      row.scrollIntoView({ block: "center", inline: "start" });
    };
    return html("a", { href: "#source", onclick }, placeName(place));
  }

  listing({ file, lines }) {
    const { COLUMNS } = SourceListing;
    const rows = lines.map(([line, text], index) => [
      index > 0 && lines[index - 1][0] + 1 < line &&
        html("tr.gap", {}, html("td", { colspan: COLUMNS.length + 1 }, "⋯"), html("td")),
      this.row({ file, line }, text),
      (this.notes.get(lineKey({ file, line })) ?? []).map((note) => this.noteRow(note)),
    ]);
    const heads = COLUMNS.map(([name, meaning]) => html("th", { title: meaning }, name));
    return [
      html("code.muted", {}, file),
      html("div.listing", {}, html("table", {}, html("tr", {}, heads, html("th", { colspan: 2 })), rows)),
    ];
  }

  row(place, text) {
    const line = this.profile.lines.get(lineKey(place));
    const cells = line ? this.figures(line) : html("td", { colspan: SourceListing.COLUMNS.length });
    const code = text || !line ? highlight(text) : html("span.comment", {}, this.opsOf(line));
    const row = html("tr", {}, cells, html("td.number.line", {}, place.line || ""), html("td.code", {}, code));
    this.rows.set(lineKey(place), row);
    if (!line) return row;
    const onclick = () => this.view.select(this.view.selected === line ? null : line);
    return fill(row, { class: "ran", onclick }, []);
  }

  opsOf(line) {
    return [...new Set(line.sites.map((site) => shortOp(site.op)))].join(", ");
  }

  figures(line) {
    const { cycles: total } = this.profile;
    const parts = [...groupBy(line.sites, (site) => site.pipe)].map(([pipe, sites]) => ({
      label: `${pipe}: ${this.opsOf({ sites: sites.filter((site) => site.busy > 0) })}`,
      amount: sum(sites, (site) => site.busy),
      paint: paintOf(pipe),
    }));
    parts.push({ label: "S: issue", amount: line.issue, paint: paintOf("S") });
    const heat = faded("critical", Math.round(45 * Math.sqrt(line.critical / total)));
    const stalls = () => [
      "Stalled",
      ...[...groupBy(line.sites.flatMap((site) => Object.entries(site.stalled)), ([stall]) => stall)].map(
        ([stall, entries]) => `${stallName(stall)}: ${cycles(sum(entries, (entry) => entry[1]))}`,
      ),
    ];
    return [
      line.critical > 0
        ? html("td.number", { style: { background: heat } }, percent(line.critical, total))
        : html("td"),
      html("td", {}, stackedBar(parts, this.busiest)),
      html("td.number", {}, whole(line.busy + line.issue)),
      line.stalled > 0 ? html("td.number.muted", { tip: stalls }, whole(line.stalled)) : html("td"),
      html("td.number.muted", {}, whole(line.runs)),
    ];
  }

  noteRow({ finding, place, isFirst }) {
    const box = isFirst
      ? findingBox(finding, placeName)
      : html(`div.finding.${finding.severity}`, {},
             html("p", {}, html("b", { class: finding.severity }, `${finding.kind}: `), place.message));
    return html("tr.note", {}, html("td", { colspan: SourceListing.COLUMNS.length + 1 }), html("td", {}, box));
  }
}
