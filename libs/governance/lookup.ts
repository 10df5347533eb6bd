import { InvalidInputError, NotFoundError } from '#core/errors';

const ID_PREFIX = /^(?:-?[\da-f]){4,32}-?$/i;

/** The one row whose id is, or starts with, what the user typed. */
export async function lookUp<Row>(
  what: string,
  given: string,
  find: (prefix: string) => Promise<Row[]>,
): Promise<Row> {
  const [row, another] = ID_PREFIX.test(given) ? await find(given) : [];
  if (!row) throw new NotFoundError(`There is no ${what} with the id ${JSON.stringify(given)}.`);
  if (another)
    throw new InvalidInputError(`More than one ${what}'s id starts with ${given}; give more of it.`);
  return row;
}
