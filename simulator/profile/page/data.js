// The profile that Page.cpp wrote into the page.

/** The states of a slice. Those from FIRST_STALL on are stalls. */
const WORK = 0, ISSUE = 1, FIRST_STALL = 2;
const PIPE_ORDER = ["S", "MTE2", "MTE1", "M", "V", "FIX", "MTE3"];

const inPipeOrder = (a, b) => PIPE_ORDER.indexOf(a.pipe) - PIPE_ORDER.indexOf(b.pipe);

function once(compute) {
  let value;
  return () => (value ??= compute());
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

async function unpack(base64) {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; ++index) deflated[index] = text.charCodeAt(index);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const lineKey = ({ file, line }) => `${line}:${file}`;

/** Sums the sites of each source line, and gives each site its line as `source`. */
function gatherLines(profile) {
  const texts = new Map();
  for (const { file, lines } of profile.sources)
    for (const [line, text] of lines) texts.set(lineKey({ file, line }), text);
  const lines = new Map();
  for (const [key, sites] of groupBy(profile.sites, lineKey)) {
    const line = { file: sites[0].file, line: sites[0].line, text: texts.get(key) ?? "", sites };
    for (const field of ["busy", "issue", "critical", "runs"])
      line[field] = sum(sites, (site) => site[field]);
    line.stalled = sum(sites, (site) => sum(Object.values(site.stalled)));
    for (const site of sites) site.source = line;
    lines.set(key, line);
  }
  return lines;
}

/** The cores in the order of their blocks, but the blocks that are most on the critical path first. */
function gatherCores({ tracks, focus }) {
  const cores = [...groupBy(tracks, coreName).values()].map((own) => {
    const { kind, core } = own[0];
    return { kind, core, tracks: own.sort(inPipeOrder), isFocus: focus[kind] === core };
  });
  const cubes = cores.filter((core) => core.kind === "cube").length;
  const vectorsPerCube = cubes > 0 ? Math.ceil((cores.length - cubes) / cubes) : 1;
  const blockOf = ({ kind, core }) => (kind === "cube" ? core : Math.floor(core / vectorsPerCube));
  const first = new Set(cores.filter((core) => core.isFocus).map(blockOf));
  const isFirst = (core) => first.has(blockOf(core));
  return cores.sort(
    (a, b) => b.isFocus - a.isFocus || isFirst(b) - isFirst(a) || blockOf(a) - blockOf(b),
  );
}

async function loadProfile() {
  const profile = JSON.parse(byId("profile").textContent);
  const bulk = await unpack(profile.spans);
  const decoder = (where, ...columns) => once(() => Spans.decode(bulk, where, columns));

  profile.tracks.forEach((track, index) => {
    track.number = index + 1;
    track.slices = decoder(track.slices, "site", "state", "bytes", "cause", "causeSite", "lead");
  });
  for (const place of profile.places) {
    place.lives = decoder(place.lives, "isWriting");
    // Unrolling and peeling make several buffers of one in the source.
    place.buffer = [place.name, lineKey(place), place.space, place.bytes].join(" ");
  }
  profile.path.steps = decoder(profile.path.steps, "site", "reason", "track")();
  profile.lines = gatherLines(profile);
  profile.cores = gatherCores(profile);

  const { launches } = profile.report;
  profile.launches = new Spans(launches.length, []);
  profile.cycles = 0;
  launches.forEach((launch, row) => {
    profile.launches.start[row] = profile.cycles;
    profile.launches.end[row] = profile.cycles += launch.cycles;
  });
  return profile;
}
