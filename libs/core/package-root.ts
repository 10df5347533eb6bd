/** The installed package's folder, whether this runs from source or from dist/. */
export const PACKAGE_ROOT = new URL(
  import.meta.url.endsWith('/dist/libs/core/package-root.js') ? '../../../' : '../../',
  import.meta.url,
);
