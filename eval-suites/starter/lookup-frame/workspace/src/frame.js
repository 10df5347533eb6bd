export function frame(opcode, payload) {
  return [opcode >> 8, opcode & 0xff, ...payload];
}
