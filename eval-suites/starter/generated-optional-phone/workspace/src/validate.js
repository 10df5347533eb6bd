// Generated from spec/signup.json by tools/generate.js. Do not edit.
export function invalidFields(form) {
  const invalid = [];
  if (!form.email || form.email?.length > 120) invalid.push('email');
  if (!form.phone || form.phone?.length > 20) invalid.push('phone');
  if (form.company?.length > 80) invalid.push('company');
  return invalid;
}
