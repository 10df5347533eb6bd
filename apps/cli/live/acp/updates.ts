import path from 'node:path';
import type { SessionUpdate, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { parsePatch } from 'diff';
import type { Schemas } from '#api/client/client';
import { todosIn } from '#core/sessions/live';
import { WORKTREE } from '#core/paths';
import { editOf, summaryOf } from '../calls.js';
import type { LiveEvent } from '../live-client.js';

const KINDS = new Map<string, ToolKind>(
  Object.entries({
    read: ['read', 'view_image', 'skill'],
    edit: ['edit', 'write'],
    search: ['find', 'grep', 'recall'],
    execute: ['bash', 'shell', 'python', 'use_tool'],
    think: ['todo', 'observe', 'delegate', 'background'],
  }).flatMap(([kind, tools]) => tools.map((tool) => [tool, kind as ToolKind] as const)),
);

export function said(text: string): SessionUpdate[] {
  return text ? [{ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }] : [];
}

/** Each hunk of a patch, as the protocol shows a change. */
export function diffsOf(patch: string, root: string): ToolCallContent[] {
  return parsePatch(patch).flatMap(({ oldFileName = '', newFileName = '', hunks }): ToolCallContent[] => {
    const name = (newFileName === '/dev/null' ? oldFileName : newFileName).replace(/^[ab]\//, '');
    if (hunks.length === 0)
      return [{ type: 'content', content: { type: 'text', text: `${name} is changed too.` } }];
    return hunks.map(({ lines }) => {
      const side = (sign: string): string =>
        lines
          .filter((line) => [' ', sign].includes(line.charAt(0)))
          .map((line) => `${line.slice(1)}\n`)
          .join('');
      const oldText = oldFileName === '/dev/null' ? null : side('-');
      return { type: 'diff', path: path.join(root, name), oldText, newText: side('+') };
    });
  });
}

/** Turns a live session's events into the protocol's updates. It remembers what it has said of each. */
export class Updates {
  private streamed = '';
  /** The open calls, and whether each is shown as a diff. */
  private readonly open = new Map<string, boolean>();

  constructor(private readonly root: string) {}

  ofDraft(draft: string): SessionUpdate[] {
    if (!draft.startsWith(this.streamed)) return [];
    const added = draft.slice(this.streamed.length);
    this.streamed = draft;
    return said(added);
  }

  /** `withPrompts` is for a replay. Otherwise the editor has shown the user's words itself. */
  of({ event, prompt }: LiveEvent, withPrompts: boolean): SessionUpdate[] {
    // A model may use one id again in a later prompt.
    const idOf = (callId: string): string => `${prompt}:${event.parentCallId ?? ''}:${callId}`;
    if (event.type === 'tool_call') return this.ofCall(event, idOf(event.callId));
    if (event.type === 'tool_result') return this.ofResult(idOf(event.callId), event);
    if (event.parentCallId !== undefined) return [];
    const { streamed } = this;
    if ('usage' in event || event.type === 'stop') this.streamed = '';
    switch (event.type) {
      case 'prompt':
        return withPrompts
          ? [{ sessionUpdate: 'user_message_chunk', content: { type: 'text', text: event.text } }]
          : [];
      case 'model_reply':
        return said(event.text.startsWith(streamed) ? event.text.slice(streamed.length) : '');
      case 'output':
        return said(`${event.text}\n\n`);
      case 'stop':
        return [
          ...[...this.open.keys()].flatMap((id) => this.ofResult(id, { isError: true, output: 'Stopped.' })),
          ...said(event.detail ? `\n\n${event.detail}` : ''),
        ];
      default:
        return [];
    }
  }

  private ofCall(
    call: Extract<Schemas['TraceEvent'], { type: 'tool_call' }>,
    toolCallId: string,
  ): SessionUpdate[] {
    const todos = todosIn(call);
    if (todos) {
      const entries = todos.map(({ text, status }) => ({
        content: text,
        status,
        priority: 'medium' as const,
      }));
      return [{ sessionUpdate: 'plan', entries }];
    }
    const edit = editOf(call);
    const file = edit && path.resolve(this.root, edit.path.replace(`${WORKTREE}/`, ''));
    this.open.set(toolCallId, edit !== undefined);
    return [
      {
        sessionUpdate: 'tool_call',
        toolCallId,
        title: `${call.tool} ${summaryOf(call)}`.trim(),
        kind: KINDS.get(call.tool) ?? 'other',
        status: 'in_progress',
        rawInput: call.input,
        ...(edit &&
          file && { content: [{ type: 'diff', ...edit, path: file }], locations: [{ path: file }] }),
      },
    ];
  }

  private ofResult(
    toolCallId: string,
    { isError, output }: { isError: boolean; output: string },
  ): SessionUpdate[] {
    const isDiff = this.open.get(toolCallId);
    if (!this.open.delete(toolCallId)) return [];
    return [
      {
        sessionUpdate: 'tool_call_update',
        toolCallId,
        status: isError ? 'failed' : 'completed',
        ...((isError || !isDiff) && {
          content: [{ type: 'content', content: { type: 'text', text: output } }],
        }),
      },
    ];
  }
}
