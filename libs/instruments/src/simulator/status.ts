import { oneOf } from './parser/arguments.js';
import type { Commands } from './parser/command-table.js';
import { ScpiError } from './parser/scpi-error.js';

const QUEUE_LENGTH = 20;
const EVENTS = { complete: 1, deviceError: 8, executionError: 16, commandError: 32, powerOn: 128 };
const ERROR_QUEUED = 4;
const ERROR_FORM = oneOf('STRing');

/** The error queue and the event register. As on a real instrument, `*RST` leaves both alone. */
export class Status {
  private errors: ScpiError[] = [];
  private events = EVENTS.powerOn;

  readonly commands: Commands = {
    'SYSTem:ERRor[:NEXT]? [form]': ({ args: [form] }) => {
      if (form) ERROR_FORM.parse(form);
      const { code, message } = this.errors.shift() ?? { code: 0, message: 'No error' };
      return `${code < 0 ? '' : '+'}${code},"${message}"`;
    },
    '*ESR?': () => {
      const events = this.events;
      this.events = 0;
      return String(events);
    },
    '*STB?': () => String(this.errors.length > 0 ? ERROR_QUEUED : 0),
    '*CLS': () => {
      this.errors = [];
      this.events = 0;
    },
    '*OPC': () => {
      this.events |= EVENTS.complete;
    },
    // Every command has finished by the time the next is read.
    '*OPC?': () => '1',
    '*WAI': () => undefined,
    '*TST?': () => '0',
  };

  report(error: ScpiError): void {
    this.events |= eventOf(error);
    if (this.errors.length < QUEUE_LENGTH) this.errors.push(error);
    else this.errors[QUEUE_LENGTH - 1] = new ScpiError(-350);
  }
}

function eventOf(error: ScpiError): number {
  if (error.isCommandError) return EVENTS.commandError;
  return error.code <= -200 && error.code > -300 ? EVENTS.executionError : EVENTS.deviceError;
}
