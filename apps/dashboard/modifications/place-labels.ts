interface Labelled {
  label: string;
  /** Its centre, in pixels. */
  x: number;
  y: number;
}

const CHARACTER_PX = 8;
const LINE_PX = 16;
const DOT_PX = 10;
/** Above and to the right comes first. */
const DIRECTIONS = [
  [1, -1],
  [1, 1],
  [-1, -1],
  [-1, 1],
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
] as const;

/** Gives each dot's label the nearest place in which it covers no dot and no other label. */
export function placeLabels(dots: readonly Labelled[]): Labelled[] {
  const taken = dots.map(({ x, y }) => ({ x, y, width: DOT_PX, height: DOT_PX }));
  return dots.map(({ label, x, y }) => {
    const width = CHARACTER_PX * label.length + 2;
    for (let ring = 1; ; ring++) {
      for (const [right, down] of DIRECTIONS) {
        const box = {
          x: x + right * (width / 2 + DOT_PX * ring - 4),
          y: y + down * LINE_PX * (ring - 0.4),
          width,
          height: LINE_PX,
        };
        const isFree = taken.every(
          (other) =>
            2 * Math.abs(other.x - box.x) >= other.width + width ||
            2 * Math.abs(other.y - box.y) >= other.height + LINE_PX,
        );
        if (!isFree) continue;
        taken.push(box);
        return { label, x: box.x, y: box.y };
      }
    }
  });
}
