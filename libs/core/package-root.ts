/** The installed package's folder, whether this runs from source, from dist/libs/core or from dist/apps/bundle. */
export const PACKAGE_ROOT = new URL(
  import.meta.url.endsWith('.ts') ? '../../' : '../../../',
  import.meta.url,
);
