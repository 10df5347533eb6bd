export function frame(opcode, payload) {
  return [opcode >> 8, opcode & 0xff, ...payload];
}

export function encodeMsg4512(payload) {
  return frame(677, Array.from({ length: 37 }, (_, at) => payload[at] ?? 0));
}
