export function activeMembers(members) {
  return members.filter((member) => !member.leftOn);
}
