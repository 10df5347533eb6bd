import { IterMode, type SyntaxNode } from '@lezer/common';
import { type Language, languageOf } from './languages.js';

const MAX_SIGNATURE = 400;

export interface Declaration {
  name: string;
  /** On one line, with no body and no value. */
  signature: string;
  /** The class, interface or the like that it is a member of. */
  owner?: Declaration;
  /** Its comment or docstring, as plain text. */
  doc: string;
  isPublic: boolean;
}

/** What a source file shows to its callers. */
export interface Surface {
  declarations: Declaration[];
  /** The text of each string literal, or of several that make one. */
  strings: string[];
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function bodyOf(node: SyntaxNode, language: Language): SyntaxNode | undefined {
  for (const child of childrenOf(node)) {
    // A parameter's default or a return type may hold braces too.
    if (/Param|TypeAnnotation|Modifiers/.test(child.name)) continue;
    const body = language.bodies.test(child.name) ? child : bodyOf(child, language);
    if (body) return body;
  }
  return undefined;
}

function plainText(comment: string): string {
  return comment
    .replace(/^\s*(\/\*+|[rR]?("""|'''))|(\*\/|"""|''')\s*$/g, '')
    .replace(/^[ \t]*(\/\/[/!]?|\*(?= |$)|#:)? ?/gm, '')
    .replace(/^@(since|author|see)\b.*\n?/gm, '')
    .trim();
}

function docOf(outer: SyntaxNode, body: SyntaxNode | undefined, source: string): string {
  const docstring = body?.name === 'Body' && childrenOf(body)[1]?.getChild('String');
  if (docstring) return plainText(source.slice(docstring.from, docstring.to));
  let from = outer.from;
  for (let node = outer.prevSibling; node?.name.endsWith('Comment'); node = node.prevSibling) {
    if (/\n\s*\n/.test(source.slice(node.to, from))) break;
    from = node.from;
  }
  return plainText(source.slice(from, outer.from));
}

/** A value is no part of a signature, but an arrow function's parameters are. */
function signatureEnd(node: SyntaxNode, body: SyntaxNode | undefined): number {
  const parts = childrenOf(node).flatMap((child) =>
    child.name === 'VariableDeclarator' ? childrenOf(child) : child,
  );
  const at = parts.findIndex(({ name }) => /^(=|Equals|AssignOp)$/.test(name));
  const value = at < 0 ? undefined : parts[at + 1];
  if (!value || node.name.startsWith('Type')) return body?.from ?? node.to;
  const arrow = value.name === 'ArrowFunction' && value.getChild('Arrow');
  return arrow
    ? arrow.to
    : value.name === 'FunctionExpression'
      ? (body?.from ?? node.to)
      : (parts[at]?.from ?? node.to);
}

function declarationsIn(
  parent: SyntaxNode,
  language: Language,
  source: string,
  owner?: Declaration,
): Declaration[] {
  const read = (node: SyntaxNode, outer: SyntaxNode): Declaration[] => {
    if (language.wrappers.test(node.name)) {
      const isList = /List|Declarations/.test(node.name);
      return childrenOf(node).flatMap((child) => read(child, isList ? child : outer));
    }
    const named = [node, ...childrenOf(node)].find((child) => language.names.test(child.name));
    if (!language.declarations.test(node.name) || !named) return [];
    const body = bodyOf(node, language);
    const name = source
      .slice(named.from, named.to)
      .replace(/\s*[=<][^]*/, '')
      .replace(/.*\./, '');
    const start = /Export|Ambient|Decl$/.test(outer.name) ? outer : node;
    const signature = source
      .slice(start.from, signatureEnd(node, body))
      .replace(/\/\*[^]*?\*\/|(^|\s)(\/\/|# ).*|^(\s*@\w+(\([^)]*\))?)+/g, '')
      .replace(/\s+/g, ' ')
      .replace(/([([]) |,? ([)\]])/g, '$1$2')
      .replace(/^ |[ ;,]+$/g, '')
      .slice(0, MAX_SIGNATURE);
    const isPublic =
      (owner?.isPublic ?? true) && language.isPublic({ name, signature, owner: owner?.signature }, source);
    const declaration = { name, signature, owner, isPublic, doc: docOf(outer, body, source) };
    const hasMembers = body && language.members.test(body.name) && !node.name.startsWith('Function');
    return [declaration, ...(hasMembers ? declarationsIn(body, language, source, declaration) : [])];
  };
  return childrenOf(parent).flatMap((child) => read(child, child));
}

/** Empty for a language that has no parser here. */
export function surfaceOf(file: string, source: string): Surface {
  const language = languageOf(file);
  if (!language) return { declarations: [], strings: [] };
  const tree = language.parser.parse(source);
  const strings: string[] = [];
  let lastEnd = 0;
  tree.iterate({
    mode: IterMode.IgnoreMounts,
    enter({ name, from, to, node }) {
      // A string that stands alone is a docstring.
      if (!language.strings.test(name) || node.parent?.name === 'ExpressionStatement') return;
      const text = source.slice(from, to).replace(/^\w*#*("""|'{3}|["'`])([^]*)\1#*$/, '$2');
      // A long message is written in pieces: joined by `+` or, in Python, side by side.
      const gap = source.slice(lastEnd, from).trim();
      const continues = gap === '+' || (gap === '' && node.parent?.name === 'ContinuedString');
      strings.push(`${(continues && strings.pop()) || ''}${text}`);
      lastEnd = to;
    },
  });
  return { declarations: declarationsIn(tree.topNode, language, source), strings };
}
