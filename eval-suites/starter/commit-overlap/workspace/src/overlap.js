export function overlaps(first, second) {
  return first.start <= second.end && second.start <= first.end;
}
