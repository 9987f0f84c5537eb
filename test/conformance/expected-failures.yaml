# Scenarios of the official MCP conformance suite that need a capability which the gateway does not declare.
server:
  # The suite's own prompts: ours are plain text with other arguments, and a relayed server's are not passed on.
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - input-required-result-non-tool-request
  # completions: they complete the arguments of prompts and resource templates, and ours are only ids and free text.
  - completion-complete
  # resources.subscribe: get_job waits for a job's end instead.
  - resources-subscribe
  - resources-unsubscribe
  # sampling: no device may put words to a user's model.
  - tools-call-sampling
  - input-required-result-basic-sampling
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # elicitation: a person confirms in the dashboard, where a model cannot answer for them.
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - input-required-result-basic-elicitation
  # roots: a bench has no use for a client's folders.
  - input-required-result-basic-list-roots
  # Rounds of input carry only sampling, elicitation and roots, and each round would send the call again.
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
