import { type ReactNode, useId } from 'react';
import { ok } from '#api/client/client';
import { api, errorText } from '../data/api.js';
import { useProject } from '../data/project.js';
import { type ProjectPath, useRead } from '../data/read.js';
import { Command } from './command.js';
import { Notice } from './states.js';

/** Has the server put pawl.yaml and the suite in force, if it was started in their folder. */
export function readCheckout(path: ProjectPath): Promise<{ isRead: boolean }> {
  return ok(api.POST('/projects/{name}/refresh', { params: { path } }));
}

/** Says which pawl.yaml a dialog's command will use. It is read as the dialog opens, so that the figures there are current. */
export function InForce(): ReactNode {
  const { data, error } = useRead({ key: ['checkout', useId()], watch: [] }, readCheckout);
  const hasCheckout = useProject().data?.checkout;
  if (error) return <Notice tone="bad">{errorText(error)}</Notice>;
  if (!hasCheckout) return null;
  return (
    <p className="muted small">
      {!data ? (
        'Reading pawl.yaml and the suite…'
      ) : data.isRead ? (
        'It uses pawl.yaml and the suite as they are now.'
      ) : (
        <>
          It uses pawl.yaml and the suite as a command last read them. If you have edited them since, run{' '}
          <Command>status</Command> in their folder first.
        </>
      )}
    </p>
  );
}
