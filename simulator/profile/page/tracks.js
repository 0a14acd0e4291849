// The body of the timeline: a row for each pipe of each core. Only rows in sight are drawn.

class Tracks {
  static OPEN_ROW = 20;
  static FOLDED_ROW = 4;
  static PADDING = 4;
  static MOST_ARROWS = 60;
  static LONGEST_ARROW = 260;
  static IDLE = ["launch", "issue"];
  static SIGNALS = ["flag", "cross-flag", "mutex"];

  constructor(profile, view) {
    Object.assign(this, { profile, view, canvas: byId("tracks"), scroller: byId("scroller") });
    const { steps } = profile.path;
    this.stepsByTrack = once(() => groupBy(steps.track.keys(), (row) => steps.track[row]));
    for (const core of profile.cores) core.isOpen = core.isFocus || profile.cores.length <= 4;
    for (const track of profile.tracks) {
      track.busy = once(() => this.coverageOf(track, null));
      track.path = once(() => this.pathOn(track));
      track.critical = once(() => track.path().coverage(() => true));
    }
    view.onSelect.push((line) => {
      for (const track of profile.tracks) track.chosen = once(() => this.coverageOf(track, line));
    });
    this.layOut();

    view.onDraw.push(() => this.draw());
    this.scroller.addEventListener("scroll", () => view.redraw());
    explainOnHover(this.canvas, (event) => (event.buttons ? null : this.describe(event)));
    onDrag(
      this.canvas,
      (event, last) => {
        view.pan(last.x - event.x);
        this.scroller.scrollTop += last.y - event.y;
      },
      (event, dragged) => dragged || this.click(event),
    );
  }

  /** Of the slices in which a track is busy, or only of those from one line. */
  coverageOf(track, line) {
    const slices = track.slices();
    const { sites } = this.profile;
    return slices.coverage(
      (row) => slices.state[row] < FIRST_STALL && (!line || sites[slices.site[row]].source === line),
    );
  }

  pathOn(track) {
    const { steps } = this.profile.path;
    const rows = this.stepsByTrack().get(track.number) ?? [];
    const own = new Spans(rows.length, []);
    rows.forEach((row, index) => {
      own.start[index] = steps.start[row];
      own.end[index] = steps.end[row];
    });
    return own;
  }

  layOut() {
    let y = 0;
    for (const core of this.profile.cores) {
      core.y = y;
      y += core.isOpen ? Tracks.PADDING : 2;
      for (const track of core.tracks) {
        Object.assign(track, { y, height: core.isOpen ? Tracks.OPEN_ROW : Tracks.FOLDED_ROW });
        y += track.height;
      }
      y = core.end = Math.max(y + (core.isOpen ? Tracks.PADDING : 2), core.y + 16);
    }
    byId("rows").style.height = `${y}px`;
    this.height = y;
  }

  /** The core, the track and the row of its slices under the pointer, as far as there are any. */
  hit({ offsetX, offsetY }) {
    const y = offsetY + this.scroller.scrollTop;
    const core = this.profile.cores.find((each) => y < each.end);
    const track = core?.tracks.find((each) => y >= each.y && y < each.y + each.height);
    if (!track || offsetX < View.GUTTER) return { core, row: -1 };
    return { core, track, row: track.slices().find(this.view.time(offsetX), this.view.cyclesPerPixel / 2) };
  }

  click(event) {
    const { core, track, row } = this.hit(event);
    if (core && event.offsetX < View.GUTTER) {
      core.isOpen = !core.isOpen;
      this.layOut();
      this.view.redraw();
    } else {
      const line = row < 0 ? null : this.profile.sites[track.slices().site[row]].source;
      this.view.select(line === this.view.selected ? null : line);
    }
  }

  describe(event) {
    const { track, row } = this.hit(event);
    if (row < 0) return null;
    const { sites, tracks, stallNames, clockMHz } = this.profile;
    const slices = track.slices();
    const site = sites[slices.site[row]];
    const length = slices.end[row] - slices.start[row];
    const when = `${track.pipe} of ${coreName(track)}: ${cycles(length)} from ${whole(slices.start[row])}`;
    if (slices.state[row] < FIRST_STALL) {
      const moved = slices.bytes[row];
      return [
        slices.state[row] === ISSUE ? `Issuing ${site.op}` : site.op,
        when,
        moved && `${bytes(moved)} at ${metric((moved / length) * clockMHz * 1e6, "B/s")}`,
        quoteSite(site),
      ];
    }
    const cause = tracks[slices.cause[row] - 1];
    const causeSite = sites[slices.causeSite[row]];
    const stall = stallNames[slices.state[row] - FIRST_STALL];
    if (Tracks.IDLE.includes(stall))
      return [stall === "launch" ? "Idle: the block has not started" : "Idle: its queue is empty", when];
    return [
      `Stalled: ${stallName(stall)}`,
      when,
      cause && `Until ${causeSite.op} on ${cause.pipe} of ${coreName(cause)} ${placeName(causeSite)}`,
      `Held up: ${site.op}`,
      quoteSite(site),
    ];
  }

  draw() {
    const { view, scroller } = this;
    const height = Math.min(scroller.clientHeight, this.height);
    const top = scroller.scrollTop;
    const painter = new Painter(this.canvas, view, height);
    painter.gridLines(0, height);
    painter.context.translate(0, -top);
    const cores = this.profile.cores.filter((core) => core.end > top && core.y < top + height);
    for (const core of cores) {
      if (core.y > 0) painter.box(0, core.y, view.width, 1, "rule", core.isOpen ? 1 : 0.6);
      const name = `${core.isOpen ? "▾" : "▸"} ${core.kind} ${core.core}`;
      painter.text(name, 0, core.isOpen ? core.y + 14 : (core.y + core.end) / 2,
                   core.isOpen ? "text" : "muted", { bold: core.isOpen });
      for (const track of core.tracks) this.drawTrack(painter, track, core.isOpen);
    }
    if (!byId("show-arrows").checked) return;
    painter.context.beginPath();
    painter.context.rect(View.GUTTER, top, view.width, height);
    painter.context.clip();
    for (const core of cores)
      if (core.isOpen) for (const track of core.tracks) this.drawArrows(painter, track);
  }

  drawTrack(painter, track, isOpen) {
    const { selected } = this.view;
    const y = track.y + (isOpen ? 1 : 0);
    const height = track.height - (isOpen ? 5 : 1);
    if (isOpen)
      painter.text(track.pipe, View.GUTTER - 8, y + height / 2, track.pipe, { align: "right", bold: true });
    if (painter.isCrowded(track.slices())) {
      painter.histogram(track.busy(), y, height, track.pipe, selected ? 0.2 : 1);
      if (selected) painter.histogram(track.chosen(), y, height, track.pipe);
    } else {
      this.drawSlices(painter, track, y, height, isOpen && byId("show-stalls").checked);
    }
    if (byId("show-path").checked) this.underlinePath(painter, track, y + height, isOpen);
  }

  drawSlices(painter, track, y, height, withStalls) {
    const { sites, tracks, stallNames } = this.profile;
    const { selected } = this.view;
    const slices = track.slices();
    const [first, last] = slices.rowsIn(this.view);
    for (let row = first; row < last; ++row) {
      const site = sites[slices.site[row]];
      const isDim = selected && site.source !== selected;
      const [start, end] = [slices.start[row], slices.end[row]];
      if (slices.state[row] < FIRST_STALL) {
        painter.span(start, end, y, height, track.pipe, isDim ? 0.2 : 1, !isDim && shortOp(site.op));
      } else if (withStalls && !Tracks.IDLE.includes(stallNames[slices.state[row] - FIRST_STALL])) {
        // A stall is a thread in the colour of the pipe that it waits for.
        const color = tracks[slices.cause[row] - 1]?.pipe ?? "launch";
        painter.span(start, end, y + (height - 1) / 2, 1, color, isDim ? 0.15 : 0.6);
      }
    }
  }

  underlinePath(painter, track, y, isOpen) {
    const path = track.path();
    const [top, height] = isOpen ? [y + 1, 2] : [y - 1, 2];
    if (painter.isCrowded(path)) {
      painter.eachColumn(track.critical(), (x, share) => painter.box(x, top, 1, height, "critical", share));
      return;
    }
    const [first, last] = path.rowsIn(this.view);
    for (let row = first; row < last; ++row) {
      const [x, width] = this.view.extent(path.start[row], path.end[row]);
      painter.box(x, top, width, height, "critical");
    }
  }

  /** From each set to a wait that it held up, once they are few enough to tell apart. */
  drawArrows(painter, track) {
    const { tracks, stallNames } = this.profile;
    const slices = track.slices();
    if (painter.isCrowded(slices)) return;
    const [first, last] = slices.rowsIn(this.view);
    const rows = [];
    for (let row = first; row < last; ++row)
      if (slices.cause[row] && Tracks.SIGNALS.includes(stallNames[slices.state[row] - FIRST_STALL]))
        rows.push(row);
    if (rows.length > Tracks.MOST_ARROWS) return;
    for (const row of rows) {
      const cause = tracks[slices.cause[row] - 1];
      const middle = (each) => each.y + each.height / 2 - 1.5;
      const side = cause.y < track.y ? -1 : 1;
      // From a distant core there is only the tip, so that it does not cross all the rows between.
      const isNear = Math.abs(cause.y - track.y) < Tracks.LONGEST_ARROW;
      const from = isNear ? middle(cause) - (side * cause.height) / 3 : middle(track) + 16 * side;
      painter.arrow(this.view.x(slices.end[row] - slices.lead[row]), from,
                    this.view.x(slices.end[row]), middle(track) + 6 * side, "text", 0.5);
    }
  }
}
