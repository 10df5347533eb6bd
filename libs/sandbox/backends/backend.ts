import type { Layout } from '../filesystem/layout.js';
import type { Route } from '../network/network.js';
import type { Launch, Launched } from '../processes/launch.js';
import type { SandboxOptions } from '../options.js';

/** A way to confine commands. What they may see, their limits and their network route are decided elsewhere. */
export interface Backend {
  /** The value of PAWL_SANDBOX that picks it, and what a trial records as its `isolation`. */
  name: string;
  /** Where it may work. Whether it does is found out by running Node in it. */
  platforms: readonly NodeJS.Platform[];
  /**
   * `host` shows the machine's own programs, and can start in an overlay. `host_or_image` can also take its root from
   * that overlay. `engine` always starts from an image that podman or docker holds.
   */
  root: 'host' | 'host_or_image' | 'engine';
  /** What the user should do, given the error with which that attempt failed. */
  fixFor(error: unknown): Promise<string>;
  /** Called once for each sandbox. Only the route's servers may be reached from it. */
  open(layout: Layout, route: Route | undefined, options: SandboxOptions): Promise<Enclosure>;
}

export interface Enclosure {
  /** Variables that every command has unless it is given others. */
  env?: Record<string, string>;
  start(command: Launch): Launched;
  /** What its commands wrote that lies in no folder of the host. */
  bytesElsewhere?: () => Promise<number>;
  /** Called when all commands have ended. */
  close(): Promise<void>;
}
