/**
 * A call is often over before the second click of a double click, or a held key's first repeat. So those press
 * nothing, except within an element marked `data-repeatable`.
 */
export function ignoreRepeatedPresses(): void {
  const ignore = (event: Event, where: string): void => {
    const target = event.target instanceof Element ? event.target : undefined;
    if (!target?.closest(where) || target.closest('[data-repeatable]')) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('click', (event) => event.detail > 1 && ignore(event, 'button'), true);
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && ignore(event, 'button, input, select'),
    true,
  );
}
