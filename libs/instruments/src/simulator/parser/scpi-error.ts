const TEXTS = new Map([
  [-104, 'Data type error'],
  [-108, 'Parameter not allowed'],
  [-109, 'Missing parameter'],
  [-113, 'Undefined header'],
  [-114, 'Header suffix out of range'],
  [-131, 'Invalid suffix'],
  [-200, 'Execution error'],
  [-221, 'Settings conflict'],
  [-222, 'Data out of range'],
  [-224, 'Illegal parameter value'],
  [-350, 'Queue overflow'],
]);

/** Why an instrument refuses a command. It goes to the error queue, never to the caller. */
export class ScpiError extends Error {
  constructor(
    readonly code: number,
    text = TEXTS.get(code),
  ) {
    super(text);
  }

  /** The parser has lost its place, so the rest of the message is dropped. */
  get isCommandError(): boolean {
    return this.code <= -100 && this.code > -200;
  }
}
