import react from '@vitejs/plugin-react';
import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  resolve: { conditions: ['pawl-source', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/dashboard',
    emptyOutDir: true,
    license: { fileName: 'licences.json' },
    // The content security policy refuses a font in a data URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // Every screen is in one file; see router.tsx.
    chunkSizeWarningLimit: 800,
  },
});
