// The head of the timeline: the time axis, the launches and the critical path.

class Ruler {
  static LANE = 17;
  static LAUNCHES = 27;
  static PATH = 47;
  static HEIGHT = 69;

  constructor(profile, view) {
    Object.assign(this, { profile, view, canvas: byId("ruler") });
    this.coverages = once(() =>
      Object.keys(profile.path.shares).map((key) => [
        key,
        profile.path.steps.coverage((row) => this.shareOf(row) === key),
      ]),
    );
    view.onDraw.push(() => this.draw());
    explainOnHover(this.canvas, (event) => (view.band ? null : this.describe(event)));
    onDrag(
      this.canvas,
      (event, last, down) => {
        view.band = [down.offsetX, event.offsetX].map((x) => view.time(x)).sort((a, b) => a - b);
        view.redraw();
      },
      (event, dragged) => (dragged ? this.zoomToBand() : this.click(event)),
    );
  }

  /** The pipe that a step of the path is on, or "launch" or "signal". */
  shareOf(row) {
    const { path, reasonNames, tracks } = this.profile;
    const reason = reasonNames[path.steps.reason[row]];
    const isOnPipe = reason === "work" || reason === "issue";
    return isOnPipe ? (tracks[path.steps.track[row] - 1]?.pipe ?? "S") : reason;
  }

  zoomToBand() {
    const [from, to] = this.view.band;
    this.view.band = null;
    this.view.show(from, to - from);
  }

  /** The spans of the lane under the pointer, and the row of them there. */
  hit({ offsetX, offsetY }) {
    if (offsetX < View.GUTTER || offsetY < Ruler.LAUNCHES) return [null, -1];
    const spans = offsetY < Ruler.PATH ? this.profile.launches : this.profile.path.steps;
    return [spans, spans.find(this.view.time(offsetX), 0)];
  }

  click(event) {
    const [spans, row] = this.hit(event);
    if (row < 0) return;
    const length = spans.end[row] - spans.start[row];
    if (spans === this.profile.launches) this.view.show(spans.start[row], length);
    else if (this.shareOf(row) !== "launch")
      this.view.select(this.profile.sites[spans.site[row]].source);
  }

  describe(event) {
    const { profile } = this;
    const [spans, row] = this.hit(event);
    if (row < 0) return null;
    const length = spans.end[row] - spans.start[row];
    const took = `${cycles(length)}, ${duration(length / profile.clockMHz)}`;
    if (spans === profile.launches) {
      const { kernel, blocks } = profile.report.launches[row];
      return [kernel, `${counted(blocks, "block")}, ${took}`];
    }
    if (this.shareOf(row) === "launch") return ["Starting the kernel and its blocks", took];
    const site = profile.sites[spans.site[row]];
    const track = profile.tracks[spans.track[row] - 1];
    const prefix = { issue: "Issuing ", signal: "The signal after " };
    return [
      (prefix[profile.reasonNames[spans.reason[row]]] ?? "") + site.op,
      track ? `${track.pipe} of ${coreName(track)}, ${took}` : took,
      quoteSite(site),
    ];
  }

  draw() {
    const { profile, view } = this;
    const painter = new Painter(this.canvas, view, Ruler.HEIGHT);
    const length = view.to - view.from;
    byId("range").textContent =
      `cycles ${whole(view.from)} to ${whole(view.to)} (${duration(length / profile.clockMHz)})`;

    const trackWidth = view.width - View.GUTTER;
    if (length < view.total) {
      painter.box(View.GUTTER, 0, trackWidth, 3, "rule");
      const left = View.GUTTER + (trackWidth * view.from) / view.total;
      painter.box(left, 0, Math.max((trackWidth * length) / view.total, 3), 3, "accent");
    }
    for (const time of painter.ticks()) {
      const x = Math.round(view.x(time));
      painter.box(x, 8, 1, 16, "rule");
      if (x < view.width - 60) painter.text(whole(time), x + 5, 15, "muted");
    }
    painter.text("Cycles", 0, 15, "muted");
    this.drawLaunches(painter);
    this.drawPath(painter);
    if (view.band) {
      const [x, width] = view.extent(...view.band);
      painter.box(x, 0, width, Ruler.HEIGHT, "accent", 0.25);
    }
  }

  drawLaunches(painter) {
    const { launches, report } = this.profile;
    const y = Ruler.LAUNCHES;
    painter.text("Kernel", 0, y + Ruler.LANE / 2, "muted");
    const [first, last] = launches.rowsIn(this.view);
    for (let row = first; row < last; ++row)
      painter.span(launches.start[row], launches.end[row], y, Ruler.LANE, "launch", 0.45,
                   report.launches[row].kernel, "text");
  }

  drawPath(painter) {
    const { path: { steps }, sites } = this.profile;
    const y = Ruler.PATH;
    painter.text("Critical path", 0, y + Ruler.LANE / 2, "critical", { bold: true });
    if (painter.isCrowded(steps)) {
      const filled = new Float32Array(this.view.width);
      for (const [key, covered] of this.coverages()) {
        painter.use(key);
        painter.eachColumn(covered, (x, share) => {
          painter.context.fillRect(x, y + filled[x], 1, share * Ruler.LANE);
          filled[x] += share * Ruler.LANE;
        });
      }
      return;
    }
    const [first, last] = steps.rowsIn(this.view);
    for (let row = first; row < last; ++row) {
      const key = this.shareOf(row);
      const isOnPipe = PIPE_ORDER.includes(key);
      const label = isOnPipe ? shortOp(sites[steps.site[row]].op) : key;
      painter.span(steps.start[row], steps.end[row], y, Ruler.LANE, key, 1, label,
                   key === "launch" ? "text" : "white");
    }
  }
}
