// Drawing spans on a canvas, against the shared time axis.

class Painter {
  /** Clears the canvas and gives it a size. */
  constructor(canvas, view, height) {
    canvas.width = Math.round(view.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(canvas.style, { width: `${view.width}px`, height: `${height}px` });
    this.view = view;
    this.style = getComputedStyle(canvas);
    this.colors = new Map();
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.font = `11px ${this.style.fontFamily}`;
  }

  /** The value of one of the style sheet's colours, or a colour as it is. */
  color(name) {
    if (!this.colors.has(name))
      this.colors.set(name, this.style.getPropertyValue(`--${name}`) || name);
    return this.colors.get(name);
  }

  use(color, alpha = 1) {
    this.context.fillStyle = this.context.strokeStyle = this.color(color);
    this.context.globalAlpha = alpha;
  }

  box(x, y, width, height, color, alpha) {
    this.use(color, alpha);
    this.context.fillRect(x, y, width, height);
  }

  text(words, x, y, color, { align = "left", bold = false, room = Infinity } = {}) {
    const { context } = this;
    this.use(color);
    context.font = (bold ? "600 " : "") + this.font;
    context.textAlign = align;
    const width = context.measureText(words).width;
    if (width > room) {
      const letters = Math.floor((words.length * room) / width) - 2;
      if (letters < 3) return;
      words = `${words.slice(0, letters)}…`;
    }
    context.fillText(words, x, y + 0.5);
  }

  /** One span, with a hair of space after it and its label where there is room for those. */
  span(start, end, y, height, color, alpha, label, labelColor = "white") {
    const [x, width] = this.view.extent(start, end);
    this.box(x, y, width > 3 ? width - 0.7 : width, height, color, alpha);
    if (label && width > 28 && height >= 11)
      this.text(label, x + 4, y + height / 2, labelColor, { room: width - 7 });
  }

  /** Whether the rows in the window are too many to draw one by one. */
  isCrowded(spans) {
    const [first, last] = spans.rowsIn(this.view);
    return last - first > 1.5 * this.view.width;
  }

  /** Calls `draw` with each pixel column that a coverage reaches, and the share of it that it does. */
  eachColumn(covered, draw) {
    const { view } = this;
    let before = covered(view.from);
    for (let x = View.GUTTER; x < view.width; ++x) {
      const after = covered(view.time(x + 1));
      if (after > before) draw(x, (after - before) / view.cyclesPerPixel);
      before = after;
    }
  }

  /** Crowded spans as bars that rise with the share of each pixel that they cover. */
  histogram(covered, y, height, color, alpha) {
    this.use(color, alpha);
    this.eachColumn(covered, (x, share) => {
      const bar = Math.max(share * height, 1);
      this.context.fillRect(x, y + height - bar, 1, bar);
    });
  }

  arrow(x1, y1, x2, y2, color, alpha) {
    const { context } = this;
    const side = Math.sign(y2 - y1) || 1;
    const bend = Math.min(Math.abs(y2 - y1) / 2, 14) * side;
    this.use(color, alpha);
    context.beginPath();
    context.moveTo(x1, y1);
    context.bezierCurveTo(x1, y1 + bend, x2, y2 - bend, x2, y2);
    context.stroke();
    context.beginPath();
    context.moveTo(x2, y2 + side);
    context.lineTo(x2 - 2.6, y2 - 4.5 * side);
    context.lineTo(x2 + 2.6, y2 - 4.5 * side);
    context.fill();
  }

  /** Round times in the window, about a hundred pixels apart. */
  ticks() {
    const least = Math.max(100 * this.view.cyclesPerPixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const ticks = [];
    for (let time = Math.ceil(this.view.from / step) * step; time < this.view.to; time += step)
      ticks.push(time);
    return ticks;
  }

  gridLines(y, height) {
    for (const time of this.ticks()) this.box(Math.round(this.view.x(time)), y, 1, height, "rule", 0.7);
  }
}
