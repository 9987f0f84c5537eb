export const BYTES_PER_PAGE = 8 * 1024 * 1024;

/** Cuts a page of audit rows short once their arguments pass a size, and adds the running total as `page_bytes`. */
export function withinPageBytes(query: string, order: string): string {
  const size = 'coalesce(octet_length(arguments), 0)';
  return `
    SELECT * FROM (
      SELECT *, (sum(${size}) OVER (ORDER BY ${order} ROWS UNBOUNDED PRECEDING))::float8 AS page_bytes FROM (${query}) page
    ) sized WHERE page_bytes - ${size} < ${BYTES_PER_PAGE} ORDER BY ${order}`;
}
