// The memories of the cores at the top of the timeline: addresses upwards, against the same time.

class MemoryMap {
  static HEIGHTS = { UB: 104, L1: 64 };
  static OTHER_HEIGHT = 36;
  static GAP = 8;

  constructor(profile, view) {
    Object.assign(this, { profile, view, canvas: byId("memory"), height: 0 });
    const buffers = [...groupBy(profile.places, (place) => place.buffer).values()];
    // The golden angle keeps the hues of neighbours apart.
    buffers.forEach((places, index) => {
      for (const place of places) place.color = `oklch(0.68 0.12 ${(250 + 137.5 * index) % 360})`;
    });
    this.bands = [...groupBy(profile.places, (place) => place.space)].map(([space, places]) => {
      const height = MemoryMap.HEIGHTS[space] ?? MemoryMap.OTHER_HEIGHT;
      const y = this.height + MemoryMap.GAP;
      this.height = y + height;
      const top = places.reduce((most, place) => Math.max(most, place.address + place.bytes), 0);
      // A small kernel would be a hairline against the whole memory.
      const range = top < places[0].capacity / 4 ? 1.25 * top : Math.max(places[0].capacity, top);
      for (const place of places) {
        place.height = Math.max((height * place.bytes) / range - 0.6, 0.8);
        place.y = y + height * (1 - place.address / range) - place.height;
        place.held = once(() => place.lives().coverage(() => true));
      }
      return { space, places, y, height, top, capacity: places[0].capacity };
    });

    view.onDraw.push(() => this.draw());
    explainOnHover(this.canvas, (event) => (event.buttons ? null : this.describe(event)));
    onDrag(this.canvas, (event, last) => view.pan(last.x - event.x), () => {});
  }

  describe({ offsetX, offsetY }) {
    if (offsetX < View.GUTTER) return null;
    for (const place of this.profile.places) {
      if (offsetY < place.y - 1 || offsetY > place.y + place.height + 1) continue;
      const row = place.lives().find(this.view.time(offsetX), this.view.cyclesPerPixel / 2);
      if (row < 0) continue;
      return [
        `${place.name} ${place.lives().isWriting[row] ? "is being written" : "holds a value"}`,
        `${bytes(place.bytes)} at ${place.space} address ${whole(place.address)}`,
        `${counted(place.values, "value")} in all`,
        placeName(place),
      ];
    }
    return null;
  }

  draw() {
    const { view, profile } = this;
    const painter = new Painter(this.canvas, view, this.height);
    for (const { space, places, y, height, top, capacity } of this.bands) {
      const kind = space === "UB" ? "vector" : "cube";
      painter.box(View.GUTTER, y, view.width - View.GUTTER, height, "shade");
      painter.gridLines(y, height);
      painter.text(`${space} of ${kind} ${profile.focus[kind]}`, 0, y + 9, "text", { bold: true });
      painter.text(`${percent(top, capacity)} of ${bytes(capacity)}`, 0, y + 24, "muted");
      for (const place of places) this.drawPlace(painter, place);
    }
  }

  drawPlace(painter, place) {
    const { y, height, color, name } = place;
    const lives = place.lives();
    if (painter.isCrowded(lives)) {
      painter.eachColumn(place.held(), (x, share) => painter.box(x, y, 1, height, color, 0.8 * share));
      return;
    }
    const [first, last] = lives.rowsIn(this.view);
    for (let row = first; row < last; ++row) {
      const isWriting = lives.isWriting[row];
      const [x, width] = this.view.extent(lives.start[row], lives.end[row]);
      painter.box(x, y, width, height, color, isWriting ? 0.9 : 0.42);
      if (width > 48 && height >= 11)
        painter.text(name, x + 4, y + height / 2, "text", { room: width - 7 });
    }
  }
}
