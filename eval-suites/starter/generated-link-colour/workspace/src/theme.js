// Generated from design/tokens.json by tools/generate.js. Do not edit.
export const stylesheet = `:root {
  --brand: #7aa7ff;
  --text: #1f2937;
  --link: #7aa7ff;
  --border: #7aa7ff;
}`;
