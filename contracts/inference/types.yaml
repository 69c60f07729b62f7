# What the inference tools have in common.
$defs:
  InferenceScenarioProvider:
    title: InferenceScenarioProvider
    description: The benchmark client that sends the requests.
    type: string
    enum: [aiperf, vllm_bench, sglang_bench]

  OracleStatus:
    title: OracleStatus
    description: What the scenario's own correctness check concluded.
    type: string
    enum: [pass, fail, inconclusive, unsupported]

  InferenceServer:
    description: A model server, as configured.
    type: object
    additionalProperties: false
    required: [name, base_url, model, managed, command]
    properties:
      name: {type: string}
      base_url: {type: string}
      model: {type: string, description: The model that the server must offer.}
      managed: {type: boolean, description: Whether each run starts and stops the server.}
      command:
        description: The command that starts a managed server.
        anyOf: [{type: array, items: {type: string}}, {type: "null"}]

  InferenceScenario:
    description: A benchmark, as configured, with defaults filled in.
    type: object
    additionalProperties: false
    required:
      [name, server, provider, executable, requests, concurrency, input_tokens, output_tokens, tokenizer, seed, oracle]
    properties:
      name: {type: string}
      server: {type: string}
      provider: {$ref: "#/$defs/InferenceScenarioProvider"}
      executable: {type: string, description: "The provider's program: a path, or a name on PATH."}
      requests: {type: integer, minimum: 1}
      concurrency: {type: integer, minimum: 1}
      input_tokens: {type: integer, minimum: 1}
      output_tokens: {type: integer, minimum: 1}
      tokenizer: {type: string, description: "A folder, or a model's name on Hugging Face."}
      seed: {type: integer, minimum: 0}
      oracle:
        description: The command that checks correctness after the benchmark.
        anyOf: [{type: array, items: {type: string}}, {type: "null"}]

  InferenceMetrics:
    description: What a benchmark measured, in one shape for every provider.
    type: object
    additionalProperties: false
    required:
      - completed_requests
      - failed_requests
      - duration_seconds
      - request_throughput
      - output_token_throughput
      - time_to_first_token_ms
      - inter_token_latency_ms
      - request_latency_ms
    properties:
      completed_requests: {type: integer, minimum: 0}
      failed_requests: {type: integer, minimum: 0}
      duration_seconds: {type: [number, "null"]}
      request_throughput: {type: [number, "null"], description: Completed requests per second.}
      output_token_throughput: {type: [number, "null"], description: Generated tokens per second.}
      time_to_first_token_ms: {$ref: "#/$defs/Distribution"}
      inter_token_latency_ms:
        description: Each request's mean time per token after the first.
        $ref: "#/$defs/Distribution"
      request_latency_ms: {$ref: "#/$defs/Distribution"}

  Distribution:
    description: A time over the completed requests. Null where the provider gave no figure.
    type: object
    additionalProperties: false
    required: [mean, p50, p90, p99]
    properties:
      mean: {type: [number, "null"]}
      p50: {type: [number, "null"]}
      p90: {type: [number, "null"]}
      p99: {type: [number, "null"]}
