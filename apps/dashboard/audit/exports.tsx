import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api, errorText } from '../data/api.js';
import { useProjectPath } from '../data/read.js';
import { Notice } from '../ui/states.js';

const EXTENSIONS = { markdown: 'md', bundle: 'json' };
const KEEP_MS = 60_000;

/** A plain link can't send the token, so the file is fetched and then handed to the browser. */
export function Exports({ since }: { since: string }): ReactNode {
  const path = useProjectPath();
  const { mutate, error, isPending } = useMutation({
    mutationFn: async (format: keyof typeof EXTENSIONS) => {
      const options = { params: { path, query: { since } }, parseAs: 'blob' } as const;
      const href = URL.createObjectURL(
        format === 'markdown'
          ? await ok(api.GET('/projects/{name}/audit/markdown', options))
          : await ok(api.GET('/projects/{name}/audit/bundle', options)),
      );
      const download = `${path.name}-audit-${new Date().toISOString().slice(0, 10)}.${EXTENSIONS[format]}`;
      Object.assign(document.createElement('a'), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
    },
  });
  return (
    <>
      {error && <Notice tone="bad">{errorText(error)}</Notice>}
      <button className="button" disabled={isPending} onClick={() => mutate('markdown')}>
        Export Markdown
      </button>
      <button className="button" disabled={isPending} onClick={() => mutate('bundle')}>
        Export JSON
      </button>
    </>
  );
}
