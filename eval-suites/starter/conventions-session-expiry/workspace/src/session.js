export function extend(session, milliseconds) {
  return { ...session, expiresAt: session.expiresAt + milliseconds };
}
