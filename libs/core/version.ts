/** A test holds this equal to package.json's. */
export const VERSION = '0.1.0';
