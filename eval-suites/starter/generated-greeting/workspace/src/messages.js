// Generated from locales/de.properties by tools/generate.js. Do not edit.
const fill = (text, values) => text.replace(/{(.+?)}/g, (slot, name) => values[name] ?? slot);

export const messages = {
  welcome: (values = {}) => fill("Willkommen, {name}", values),
  unread: (values = {}) => fill("Sie haben {anzahl} neue Nachrichten", values),
  signOut: (values = {}) => fill("Abmelden", values),
};
