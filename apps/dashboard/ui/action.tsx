import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { type ReactNode, use, useId, useRef, useState } from 'react';
import { errorText } from '../data/api.js';
import { ConnectionContext } from '../data/live.js';
import { useIsOperator } from '../data/project.js';
import { type ProjectPath, queryClient, useProjectPath } from '../data/read.js';
import { Field, type Fields, fieldsOf } from './form.js';
import { InForce, readCheckout } from './in-force.js';
import { Notice } from './states.js';

export type Run = (path: ProjectPath, fields: Fields) => Promise<unknown>;
type Look = 'primary' | 'danger';

export function useCommand(run: Run): UseMutationResult<unknown, Error, Fields> {
  const path = useProjectPath();
  // Two clicks can both come before the render that disables the button.
  const isUnderWay = useRef(false);
  const command = useMutation<unknown, Error, Fields>({
    mutationFn: (fields) => run(path, fields),
    // Not every command sends an event, and a refusal often means that the screen was behind.
    onSettled: () => {
      isUnderWay.current = false;
      void queryClient.invalidateQueries({ predicate: ({ meta }) => Boolean(meta?.watch.length) });
    },
  });
  return {
    ...command,
    mutate: (...request) => {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      command.mutate(...request);
    },
  };
}

interface ActionProps {
  label: string;
  title: string;
  look?: Look;
  reason?: 'required' | 'optional';
  run: Run;
  /** Whether its result depends on pawl.yaml and the suite, which are then read first, as a command would. */
  readsCheckout?: boolean;
  onToggle?: (isOpen: boolean) => void;
  /** What will happen, and any fields besides the reason. */
  children: ReactNode;
}

/** An operator's command that asks first. Other roles see nothing. */
export function Action(props: ActionProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isOffline = use(ConnectionContext).state === 'lost';
  const toggle = (to: boolean): void => {
    setOpen(to);
    props.onToggle?.(to);
  };
  if (!useIsOperator()) return null;
  return (
    <>
      <button className={`button ${props.look ?? ''}`} disabled={isOffline} onClick={() => toggle(true)}>
        {props.label}
      </button>
      {isOpen && <Confirmation {...props} onClose={() => toggle(false)} />}
    </>
  );
}

export function Confirmation({
  label,
  title,
  look,
  reason,
  run,
  readsCheckout,
  children,
  onClose,
}: ActionProps & { onClose: () => void }): ReactNode {
  const command = useCommand(async (path, fields) => {
    if (readsCheckout) await readCheckout(path);
    return run(path, fields);
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          const dialog = event.currentTarget.closest('dialog');
          command.mutate(fieldsOf(event), { onSuccess: () => dialog?.close() });
        }}
      >
        {children}
        {reason && (
          <Field label={reason === 'required' ? 'Reason' : 'Reason (optional)'} hint="It goes in the record.">
            <input
              name="reason"
              required={reason === 'required'}
              pattern=".*\S.*"
              maxLength={2000}
              autoComplete="off"
            />
          </Field>
        )}
        {command.error ? (
          <Notice tone="bad">{errorText(command.error)}</Notice>
        ) : (
          readsCheckout && <InForce />
        )}
        <div className="cluster end">
          <CloseButton label="Go back" />
          <button className={`button primary ${look ?? ''}`} disabled={command.isPending}>
            {label}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** An operator's command that runs on the click. It stays usable offline, where only the stream may be down. */
export function QuickAction({ label, hint, run }: { label: string; hint: string; run: Run }): ReactNode {
  const command = useCommand(run);
  if (!useIsOperator()) return null;
  return (
    <>
      <button className="button" title={hint} disabled={command.isPending} onClick={() => command.mutate({})}>
        {label}
      </button>
      {command.error && (
        <Dialog title={`${label} failed`} onClose={command.reset}>
          <Notice tone="bad">{errorText(command.error)}</Notice>
          <div className="cluster end">
            <CloseButton label="Close" />
          </div>
        </Dialog>
      )}
    </>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
  // The focus goes to the first field, which may lie below a long diff that should be read first.
  dialog?.scrollTo(0, 0);
}

function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <dialog ref={showModal} aria-labelledby={id} onClose={onClose}>
      <div className="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

/** Closing through the element gives the focus back to the button that opened it. */
function CloseButton({ label }: { label: string }): ReactNode {
  return (
    <button
      type="button"
      className="button"
      onClick={(event) => event.currentTarget.closest('dialog')?.close()}
    >
      {label}
    </button>
  );
}
