type Constructor = { prototype: object };

/** Takes away what gets past the memory limit, and freezes the built-ins. Its text runs in the isolate. */
export function harden(): void {
  for (const name of ['WebAssembly', 'SharedArrayBuffer', 'Atomics', 'FinalizationRegistry'])
    Reflect.deleteProperty(globalThis, name);

  // An object cannot be given a property that a frozen prototype has, unless that is a setter.
  const allowShadowing = ({ prototype }: Constructor): void => {
    for (const [key, found] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (!('value' in found)) continue;
      Object.defineProperty(prototype, key, {
        get: () => found.value as unknown,
        set(this: object, value: unknown) {
          if (this === prototype) throw new TypeError(`Cannot change the built-in "${key}"`);
          Object.defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
        },
      });
    }
  };
  [Object, Error, TypeError, RangeError, SyntaxError].forEach(allowShadowing);

  const names = Object.getOwnPropertyNames(globalThis).filter((name) => name !== 'globalThis');
  for (const name of names) Object.defineProperty(globalThis, name, { writable: false, configurable: false });
  const iterators = [[], '', new Map(), new Set()].map((iterable) => iterable[Symbol.iterator]());
  const unfrozen = new Set([...names.map((name): unknown => Reflect.get(globalThis, name)), ...iterators]);
  // A Set's iteration also visits what is added meanwhile.
  for (const value of unfrozen) {
    if (Object(value) !== value) continue;
    const object = Object.freeze(value as Partial<Constructor>);
    unfrozen.add(Object.getPrototypeOf(object)).add(object.prototype);
  }
}
