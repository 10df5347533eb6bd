import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { errorText, isUnauthorized, signInWithCode, signInWithToken, storedToken } from '../data/api.js';
import { useCaller } from '../data/project.js';
import { Command } from '../ui/command.js';
import { Field, fieldsOf } from '../ui/form.js';
import { Loaded, Notice } from '../ui/states.js';
import { StandalonePage } from './standalone-page.js';

const codeInUrl = (): string | null => new URLSearchParams(location.hash.slice(1)).get('code');

/** Resolves to why the link's code failed, which matters only if nobody is signed in already. */
export async function signInFromLink(): Promise<string | undefined> {
  // A link pasted over an open dashboard changes only the fragment, which loads nothing.
  addEventListener('hashchange', () => codeInUrl() && location.reload());
  const code = codeInUrl();
  if (!code) return;
  history.replaceState(null, '', location.pathname + location.search);
  try {
    await signInWithCode(code);
  } catch (error) {
    return isUnauthorized(error) ? 'That link was used before, or has expired.' : errorText(error);
  }
}

export function SignInGate({ linkError, children }: { linkError?: string; children: ReactNode }): ReactNode {
  const caller = useCaller();
  if (caller.data === null || isUnauthorized(caller.error)) {
    const lapsed = storedToken() ? 'Your sign-in has expired or was revoked.' : undefined;
    return <SignIn why={linkError ?? lapsed} />;
  }
  if (caller.data) return children;
  return (
    <main className="standalone-page">
      <Loaded from={caller}>{() => null}</Loaded>
    </main>
  );
}

function SignIn({ why }: { why?: string }): ReactNode {
  const signIn = useMutation({ mutationFn: signInWithToken, onSuccess: () => location.reload() });
  const problem = signIn.error ? errorText(signIn.error) : why;
  return (
    <StandalonePage title="Sign in">
      {problem && <Notice tone="bad">{problem}</Notice>}
      <p>
        Run <Command>dashboard</Command> where the server runs, and open the link that it prints. For the
        demo, <code>npm start</code> prints one too.
      </p>
      <form className="stack" onSubmit={(event) => signIn.mutate(fieldsOf(event).token?.trim() ?? '')}>
        <Field label="Or paste a token" hint="It is exchanged for one that lasts a week, and is not kept.">
          <input name="token" type="password" autoComplete="off" required pattern="\s*[!-~][ -~]*\s*" />
        </Field>
        <button className="button primary" disabled={signIn.isPending}>
          Sign in
        </button>
      </form>
    </StandalonePage>
  );
}
