// The figures at the top of the page, and the findings below them.

function tile(label, figure, detail, tone = "") {
  return html("div.card", {}, html("small", {}, label), html("strong", { class: tone }, figure),
              html("small", {}, detail));
}

function checkTile({ findings, checked, verify }) {
  const errors = findings.filter((finding) => finding.severity === "error").length;
  const warnings = findings.length - errors;
  const details = [
    warnings > 0 && counted(warnings, "warning"),
    verify && `values ${verify.ok ? "match" : "differ from"} the reference`,
  ];
  const detail = details.filter(Boolean).join(", ") || "values not verified";
  if (errors > 0) return tile("Checks", counted(errors, "error"), detail, "error");
  if (verify && !verify.ok) return tile("Checks", "Wrong values", detail, "error");
  return checked ? tile("Checks", "No errors", detail, "good") : tile("Checks", "Not checked", detail);
}

/** The shares of the critical path as [key, cycles], the largest first. */
const pathShares = (profile) => Object.entries(profile.path.shares).sort((a, b) => b[1] - a[1]);

function showSummary(profile) {
  const { report } = profile;
  const { gm, bound } = report;
  document.title = `${report.program} · Foothill profile`;
  byId("program").textContent = report.program;
  byId("machine").textContent = [
    report.target,
    counted(report.blocks, "block"),
    counted(report.launches.length, "launch", "launches"),
    counted(profile.instructions, "instruction"),
  ].join(" · ");

  const [largest, next] = pathShares(profile).map(
    ([key, amount]) => `${percent(amount, profile.cycles)} ${shareName(key)}`,
  );
  const rate = report.time_us > 0 ? ((gm.read_bytes + gm.written_bytes) / report.time_us) * 1e6 : 0;
  add("summary",
      tile("Simulated time", duration(report.time_us), cycles(report.cycles)),
      tile("Bound by", bound.limit,
           `needs ${duration(bound.time_us)}, ${percent(bound.time_us, report.time_us)} of the time`),
      tile("Critical path", largest ?? "None", next ? `then ${next}` : ""),
      tile("Global memory", metric(rate, "B/s"),
           `${bytes(gm.read_bytes)} read, ${bytes(gm.written_bytes)} written`),
      checkTile(report));
}

/** Messages put IR between back quotes. */
const withCode = (text) =>
  text.split(/`([^`]*)`/).map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));

/** A finding with the places that it names. */
function findingBox(finding, link) {
  const note = (place) =>
    html("p", {}, link(place), place.line && place.message ? ": " : "", place.message);
  return html(`div.finding.${finding.severity}`, {},
              html("b", {}, `${finding.severity}: ${finding.kind}`),
              finding.occurrences > 1 && `, seen ${counted(finding.occurrences, "time")}`,
              html("p", {}, withCode(finding.message)),
              finding.locations.map(note),
              finding.fix && html("p", {}, html("b.good", {}, "Fix: "), withCode(finding.fix)));
}

function showFindings({ report }, source) {
  const SHOWN = 3;
  const boxes = report.findings.map((finding) => findingBox(finding, (place) => source.link(place)));
  byId("findings").hidden = boxes.length + report.remarks.length === 0 && !report.verify?.mismatch;
  add("findings",
      boxes.slice(0, SHOWN),
      boxes.length > SHOWN &&
        html("details", {}, html("summary", {}, `${whole(boxes.length - SHOWN)} more`), boxes.slice(SHOWN)),
      report.verify?.mismatch && html("div.finding.error", {}, html("p", {}, report.verify.mismatch)),
      report.remarks.map((remark) => html("p.muted", {}, remark)));
}
