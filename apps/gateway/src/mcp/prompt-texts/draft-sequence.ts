export const DRAFT_SEQUENCE = `Draft a test sequence for my board, and save it with draft_sequence. Do not run it, and change nothing on the bench.

1. get_capabilities gives the bench's notes on wiring, its devices, their commands and the bench's limits. Use those commands, and no raw SCPI.
2. Set a current limit and a voltage before you switch an output on, and wait for the board to settle before you read it.
3. Give a step limits only where I have given them, with their unit. Otherwise make it a measure step, and invent no bound. If a value that could harm the board is missing, ask me.
4. Switch every output off under "cleanup", which runs even if a step breaks.

If the draft is refused, correct the line that it names. Mend what its review notes show, or tell me why not. Then give me its url, and list each limit with where it came from: I approve it there, and you cannot.`;
