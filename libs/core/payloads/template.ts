export type Scalar = string | number | boolean;

const PLACEHOLDER = /\{\{ ?([A-Za-z]\w*) ?\}\}/g;

export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].flatMap(([, name]) => name ?? []);
}

/** The parameter's name, if the template is that placeholder and nothing else. Such a value keeps its type. */
export function solePlaceholder(template: string): string | undefined {
  const [name, ...others] = placeholdersIn(template);
  return others.length === 0 && template.replace(PLACEHOLDER, '') === '' ? name : undefined;
}

export function fillPlaceholders(template: string, valueOf: (name: string) => string): string {
  return template.replace(PLACEHOLDER, (_whole, name: string) => valueOf(name));
}

/**
 * A value goes into a command as one quoted word. Inside other quotes, a comment or a here-document,
 * or after a backslash or a dollar sign, those quotes would lose their meaning.
 */
export function hasEnclosedPlaceholder(command: string): boolean {
  const enclosures =
    /\$'(?:\\[^]|[^'\\])*'?|'[^']*'?|"(?:\\[^]|[^"\\])*"?|`[^`]*`?|(?<!\S)#.*|<<[^]*|[\\$]\{\{[^}]*\}\}|\\[^]/g;
  return [...command.matchAll(enclosures)].some(([enclosed]) => placeholdersIn(enclosed).length > 0);
}
