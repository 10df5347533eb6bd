import '@fontsource-variable/inter/wght.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/layout.css';
import './styles/tables.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { RouterProvider } from '@tanstack/react-router';
import { createRoot } from 'react-dom/client';
import { callerQuery } from './data/project.js';
import { queryClient } from './data/read.js';
import { createAppRouter } from './router.js';
import { SignInGate, signInFromLink } from './shell/sign-in.js';
import { applyTheme } from './shell/theme.js';

applyTheme();
// Before the router is made, so that the link's sign-in code never enters its history.
const signingIn = signInFromLink();
// Prefetched, so that the request runs during the first render.
void signingIn.then(() => queryClient.prefetchQuery(callerQuery));
const router = createAppRouter();

void signingIn.then((linkError) =>
  createRoot(document.getElementById('root') as HTMLElement).render(
    <QueryClientProvider client={queryClient}>
      <SignInGate linkError={linkError}>
        <RouterProvider router={router} />
      </SignInGate>
    </QueryClientProvider>,
  ),
);
