export const FIRST_SESSION = `Show me around this lab, and change nothing. Call only tools that are marked read-only, and reserve no bench.

1. get_status says who I am, and list_benches which benches there are and who holds them.
2. list_instruments gives each device's id, model and profile, and whether it is connected.
3. Take the bench that I name below, or else one that is online and free. get_capabilities gives its notes on wiring and its tools.
4. Take a reading or two from each connected device there, such as a supply's settings, whether its output is on, and what a meter shows. search_commands finds a tool by words. Some measurements switch an output on; they are marked as writes, so leave them out.

Then tell me in a few lines what is on the bench, each reading with its unit, anything that is disconnected or has no profile, and which tools would need my confirmation. Report an error as it came, and do not try another way round it.`;
