/** Whether to run the tests that CI has no time for. See CONTRIBUTING.md. */
export const IS_LONG = process.env.PAWL_TESTS === 'long';
