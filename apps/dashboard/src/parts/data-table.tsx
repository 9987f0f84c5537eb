import { Group, Pagination, VisuallyHidden } from '@mantine/core';
import { useState, type ReactNode } from 'react';

const ROWS_PER_PAGE = 50;

interface Props<Row> {
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: Record<string, (row: Row) => ReactNode>;
  /** The columns that a phone leaves out. */
  wide?: string[];
  actions?: (row: Row) => ReactNode;
  empty: ReactNode;
}

export function DataTable<Row>({ rows, keyOf, columns, wide = [], actions, empty }: Props<Row>): ReactNode {
  const [shown, pager] = usePages(rows);
  const classOf = (title: string): string | undefined => (wide.includes(title) ? 'wide-only' : undefined);
  if (rows.length === 0) return empty;
  return (
    <>
      <Scrolling>
        <table className="table">
          <thead>
            <tr>
              {Object.keys(columns).map((title) => (
                <th key={title} className={classOf(title)}>
                  {title}
                </th>
              ))}
              {actions && (
                <th>
                  <VisuallyHidden>Actions</VisuallyHidden>
                </th>
              )}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr key={keyOf(row)}>
                {Object.entries(columns).map(([title, cell]) => (
                  <td key={title} className={classOf(title)}>
                    {cell(row)}
                  </td>
                ))}
                {actions && (
                  <td>
                    <Group gap={4} justify="end">
                      {actions(row)}
                    </Group>
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
      {pager}
    </>
  );
}

export function Scrolling({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="scroll" tabIndex={0}>
      {children}
    </div>
  );
}

export function usePages<Row>(rows: Row[]): [shown: Row[], pager: ReactNode] {
  const [wanted, setPage] = useState(1);
  const total = Math.ceil(rows.length / ROWS_PER_PAGE);
  const page = Math.max(1, Math.min(wanted, total));
  return [
    rows.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE),
    total > 1 && (
      <Pagination
        total={total}
        value={page}
        onChange={setPage}
        size="sm"
        data-repeatable
        p="xs"
        getControlProps={(control) => ({ 'aria-label': `${control} page` })}
      />
    ),
  ];
}
