export function activeMembers(members) {
  return members.filter((member) => !member.leftOn);
}

export function findByEmail(members, email) {
  return members.find((member) => member.email.toLowerCase() === email.toLowerCase()) ?? null;
}
