import type { Snapshot } from './driver.ts';

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

FrontPanelPage.onState(({ counters }) => {
  const known = (counters ?? undefined) as Snapshot | undefined;
  for (const name of ['counter1', 'counter2'] as const) {
    const count = known?.[name];
    element(name).textContent = count === undefined ? '---' : String(count).padStart(3, '0');
    const bits = Array.from({ length: 8 }, (_, place) =>
      Object.assign(document.createElement('i'), { className: (count ?? 0) & (0x80 >> place) ? 'lit' : '' }),
    );
    element(`${name}-bits`).replaceChildren(...bits);
  }
  for (const name of ['enabled', 'autocount'] as const)
    Object.assign(element(name), { checked: known?.[name], indeterminate: !known });
});

for (const control of document.querySelectorAll<HTMLInputElement | HTMLButtonElement>('[data-tool]'))
  control.addEventListener('click', (event) => {
    const args =
      'checked' in control ? { enabled: control.checked } : control.value ? { direction: control.value } : {};
    // A box moves when the board has, and not before.
    event.preventDefault();
    element('problem').textContent = '';
    FrontPanelPage.call(String(control.dataset.tool), args).catch((error: unknown) => {
      element('problem').textContent = (error as Error).message;
    });
  });
