// These paths are the same in every sandbox, so a path that a task's setup records, as a venv does, stays valid.
export const HOME = '/pawl/home';
export const SCRATCH = '/tmp';
export const SOCKETS = '/pawl/sockets';
export const PACKAGES = '/pawl/packages';
export const GRADING = '/pawl/grading';
/** In a root that is not the worker's own: Pawl's programs, and those that it brings in, each below its own path. */
export const TOOLKIT = '/pawl/toolkit';
export const BROUGHT = '/pawl/host';
/** A task's image has its own /tmp. */
export const IMAGE_SCRATCH = '/pawl/tmp';
export const UID = 1000;

export type Mount =
  | { kind: 'bind'; source: string; target: string; writable: boolean; isFolder: boolean }
  /** An empty read-only folder. It hides what was at that path. Later mounts below it still show. */
  | { kind: 'cover'; target: string }
  | { kind: 'link'; source: string; target: string };

export type Bind = Extract<Mount, { kind: 'bind' }>;

/** Everything that a sandbox sees, apart from /proc and /dev. A mount comes before the mounts below it. */
export interface Layout {
  mounts: Mount[];
  workdir: string;
  sharesNetwork: boolean;
}
