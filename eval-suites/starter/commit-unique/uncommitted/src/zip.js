export const zip = (left, right) => left.map((item) => [item /* half done */]);
