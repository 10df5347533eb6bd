// Generated from docs/roles.md by tools/generate.js. Do not edit.
const grants = {
  reader: ["read"],
  editor: ["read","delete"],
  admin: ["read","publish","delete"],
};

export const can = (role, action) => grants[role]?.includes(action) ?? false;
