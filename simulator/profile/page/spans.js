// Rows that each cover a span of time, in order and without overlap. Spans.h writes them.

class Spans {
  /** Each of `columns` becomes an array, as `start` and `end` are. */
  constructor(length, columns) {
    this.length = length;
    this.columns = columns;
    this.start = new Float64Array(length);
    this.end = new Float64Array(length);
    for (const column of columns) this[column] = new Uint32Array(length);
  }

  static decode(bulk, { offset, rows }, columns) {
    const next = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bulk[offset++];
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    };
    const spans = new Spans(rows, columns);
    const arrays = columns.map((column) => spans[column]);
    for (let row = 0, time = 0; row < rows; ++row) {
      spans.start[row] = time += next();
      spans.end[row] = time += next();
      for (let column = 0; column < arrays.length; ++column) arrays[column][row] = next();
    }
    return spans;
  }

  /** The first row that ends after `time`, or `length`. */
  firstAfter(time) {
    let low = 0;
    for (let high = this.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.end[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** The row at `time`, else one within `slack` of it, else -1. */
  find(time, slack) {
    const row = this.firstAfter(time);
    if (row < this.length && this.start[row] <= time + slack) return row;
    return row > 0 && this.end[row - 1] >= time - slack ? row - 1 : -1;
  }

  /** From the first row in a window of time to the one past the last. */
  rowsIn({ from, to }) {
    const last = this.firstAfter(to);
    return [this.firstAfter(from), last < this.length && this.start[last] < to ? last + 1 : last];
  }

  /**
   * Gives a function for how much of the time before some moment lies in the rows that `counts`.
   * With it a pixel costs the same, however many rows fall into it.
   */
  coverage(counts) {
    const before = new Float64Array(this.length + 1);
    for (let row = 0; row < this.length; ++row)
      before[row + 1] = before[row] + (counts(row) ? this.end[row] - this.start[row] : 0);
    return (time) => {
      const row = this.firstAfter(time);
      const isInside = row < this.length && before[row + 1] > before[row];
      return before[row] + (isInside ? Math.max(0, time - this.start[row]) : 0);
    };
  }
}
