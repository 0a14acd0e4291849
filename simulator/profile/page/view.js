// The window of time and the selected line, which all parts of the page share.

class View {
  /** The width of the names left of the time axis. */
  static GUTTER = 124;
  static NARROWEST = 16;

  constructor(total) {
    this.total = Math.max(total, View.NARROWEST);
    this.from = 0;
    this.to = this.total;
    this.width = 0;
    this.selected = null;
    this.band = null;
    this.onDraw = [];
    this.onSelect = [];
  }

  get cyclesPerPixel() {
    return (this.to - this.from) / (this.width - View.GUTTER);
  }

  x(time) {
    return View.GUTTER + (time - this.from) / this.cyclesPerPixel;
  }

  time(x) {
    return this.from + (x - View.GUTTER) * this.cyclesPerPixel;
  }

  /** The left edge and the width of a span, cut to the window. */
  extent(start, end) {
    const left = Math.max(this.x(start), View.GUTTER);
    return [left, Math.min(this.x(end), this.width) - left];
  }

  show(from, length) {
    length = Math.min(Math.max(length, View.NARROWEST), this.total);
    this.from = Math.min(Math.max(from, 0), this.total - length);
    this.to = this.from + length;
    this.redraw();
  }

  pan(pixels) {
    this.show(this.from + pixels * this.cyclesPerPixel, this.to - this.from);
  }

  zoom(factor, x = (View.GUTTER + this.width) / 2) {
    const fixed = this.time(Math.max(x, View.GUTTER));
    const length = this.to - this.from;
    factor = Math.min(factor, length / View.NARROWEST);
    this.show(fixed - (fixed - this.from) / factor, length / factor);
  }

  select(line) {
    this.selected = line;
    for (const listener of this.onSelect) listener(line);
    this.redraw();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      for (const draw of this.onDraw) draw();
    });
  }
}

/** Calls `move` while the pointer drags, and `end` with whether it did. */
function onDrag(canvas, move, end) {
  canvas.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    canvas.setPointerCapture(down.pointerId);
    let last = down;
    canvas.onpointermove = (event) => {
      if (last === down && Math.hypot(event.x - down.x, event.y - down.y) < 4) return;
      move(event, last, down);
      last = event;
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (event.type === "pointerup") end(event, last !== down);
    };
  });
}

/** A plain wheel is left to scroll the page. */
function zoomOnWheel(canvas, view) {
  const turn = (event) => {
    const pixels = event.deltaMode ? 30 : 1;
    if (event.ctrlKey || event.metaKey)
      view.zoom(Math.exp(-Math.max(-60, Math.min(60, event.deltaY * pixels)) / 120), event.offsetX);
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      view.pan((event.deltaX || event.deltaY) * pixels);
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}

function addControls(view) {
  let pointerX;
  byId("timeline").addEventListener("pointermove", (event) => {
    pointerX = event.target.tagName === "CANVAS" ? event.offsetX : undefined;
  });
  const keys = {
    w: () => view.zoom(1.5, pointerX),
    s: () => view.zoom(1 / 1.5, pointerX),
    a: () => view.pan(-120),
    d: () => view.pan(120),
    f: () => view.show(0, view.total),
    escape: () => view.select(null),
  };
  addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key.toLowerCase()]?.();
  });
  byId("zoom-in").onclick = () => view.zoom(2);
  byId("zoom-out").onclick = () => view.zoom(0.5);
  byId("zoom-fit").onclick = keys.f;
  byId("selection").onclick = keys.escape;
  for (const box of document.querySelectorAll(".toolbar input")) box.onchange = () => view.redraw();
  for (const canvas of document.querySelectorAll("canvas")) zoomOnWheel(canvas, view);
  matchMedia("(prefers-color-scheme: dark)").onchange = () => view.redraw();

  view.onSelect.push((line) => {
    byId("selection").hidden = !line;
    byId("selection").textContent = line ? `${placeName(line) || "no source line"} ×` : "";
  });
  new ResizeObserver(() => {
    view.width = byId("scroller").clientWidth;
    view.redraw();
  }).observe(byId("scroller"));
}
