/** What a model reads first. Clients cut it at 2 KB. */
export const INSTRUCTIONS = `benchgate connects you to real lab hardware that a team shares. Your calls move real signals and are recorded.
1. list_benches shows the benches, their devices, and who holds them.
2. get_capabilities with "bench" gives its notes on wiring, and each tool with its exact arguments and limits. Read it before you write.
3. Call a device's tool, named <kind>__<tool>, and pass "bench" to say which bench you mean. Not all are listed: search_commands finds the rest, and execute_command calls them. For work of many calls, use run_javascript.
4. Your first write holds a free bench for you; reserve_bench queues for a busy one, or keeps one for longer. Call release_bench when your user is done with it, which switches it to its safe state.
If anything looks wrong, call stop_bench.
An answer with a job_id is still running: follow it with get_job, and do not call again. One with an artifact_id has stored its data: read_artifact gives a range, statistics or a plot. Jobs and artifacts are resources too.
An error starts with a code and says what to do next. After outcome_unknown or timeout the call may have run: read the device's state before you repeat it. After device_reset, set the device up again. After confirmation_required, ask your user to confirm; never look for a way round.`;
