import { type ColumnDef, getCoreRowModel, getSortedRowModel, useReactTable } from '@tanstack/react-table';
import { type ReactNode, useMemo, useState } from 'react';
import { useUrlParam } from '../data/url.js';
import { number } from './text.js';

const ROWS_AT_ONCE = 100;
const ARIA_SORT = { asc: 'ascending', desc: 'descending' } as const;

export interface Column<Row> {
  header: string;
  /** Drawn in place of the header's text. */
  heading?: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Only for a list that is loaded whole: sorting a part would mislead. */
  sortBy?: (row: Row) => string | number | undefined;
  /** `main` takes the spare width. `minor` is dropped in a narrow window. */
  look?: 'main' | 'number' | 'minor' | 'number minor';
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  /** Reads the next page, if there is one. */
  more?: () => void;
  empty: ReactNode;
  /** In a narrow window, the main cell gets a line of its own and the others go beneath it. Not for a table that sorts. */
  stacks?: boolean;
}

export function Table<Row>({ label, rows, columns, more, empty, stacks }: TableProps<Row>): ReactNode {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const [sort, setSort] = useUrlParam('sort');
  const definitions = useMemo(
    () =>
      columns.map(({ header, sortBy }): ColumnDef<Row> => ({
        id: header,
        accessorFn: sortBy,
        sortUndefined: 'last',
      })),
    [columns],
  );
  const sorting = useMemo(() => {
    const id = sort?.replace(/^-/, '');
    return id && columns.some(({ header }) => header === id) ? [{ id, desc: id !== sort }] : [];
  }, [sort, columns]);
  const table = useReactTable({
    data: rows,
    columns: definitions,
    state: { sorting },
    autoResetAll: false,
    getCoreRowModel: getCoreRowModel(),
    getSortedRowModel: getSortedRowModel(),
  });
  if (rows.length === 0) return empty;

  const hidden = rows.length - limit;
  const showMore = (): void => {
    setLimit(limit + ROWS_AT_ONCE);
    more?.();
  };
  return (
    <>
      <div className="scrolls">
        <table aria-label={label} className={stacks ? 'stacks' : undefined}>
          <thead>
            <tr>
              {columns.map(({ header, heading, look, sortBy }) => {
                const order = table.getColumn(header)?.getIsSorted();
                return (
                  <th
                    key={header}
                    scope="col"
                    className={look}
                    aria-sort={order ? ARIA_SORT[order] : undefined}
                  >
                    {sortBy ? (
                      <button onClick={() => setSort(order === 'asc' ? `-${header}` : header)}>
                        {header}
                      </button>
                    ) : (
                      (heading ?? header)
                    )}
                  </th>
                );
              })}
            </tr>
          </thead>
          <tbody>
            {table
              .getRowModel()
              .rows.slice(0, limit)
              .map(({ id, original }) => (
                <tr key={id}>
                  {columns.map(({ header, look, cell }) => (
                    <Cell key={header} header={header} look={look}>
                      {cell(original)}
                    </Cell>
                  ))}
                </tr>
              ))}
          </tbody>
        </table>
      </div>
      {(hidden > 0 || more) && (
        <button className="show-more" onClick={showMore}>
          Show more{!more && ` (${number(hidden)} left)`}
        </button>
      )}
    </>
  );
}

function Cell({
  header,
  look = '',
  children,
}: {
  header: string;
  look?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <td className={children === '—' ? `${look} blank` : look} data-header={header}>
      {children}
    </td>
  );
}
