// The workbench: servers, tool calls, test cases and evaluation runs.
// Field names, types and constraints follow the wire format of qyl's MCP runner
// (qyl-api-schema 0.6.0), so that its clients can read what Stipula writes.
import "@typespec/openapi3";
import "./common.tsp";
import "./workspaces.tsp";
import "./servers.tsp";
import "./executions.tsp";
import "./assertions.tsp";
import "./suites.tsp";
import "./evaluations.tsp";
import "./exports.tsp";
import "./telemetry.tsp";

@service(#{ title: "Workbench" })
namespace Workbench;
