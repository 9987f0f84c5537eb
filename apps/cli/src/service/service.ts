/** What a service runs: `node ARGS`, as this user. */
export interface EdgeLaunch {
  name: string;
  user: string;
  node: string;
  args: string[];
  environment: Record<string, string>;
  dataDir: string;
}

export interface Service {
  /** Where the definition is written, before the commands hand it to the system. */
  file: string;
  definition: string;
  encoding: 'utf8' | 'utf16le';
  commands: [program: string, ...args: string[]][];
  /** How to watch, stop and remove it. */
  advice: string[];
}
