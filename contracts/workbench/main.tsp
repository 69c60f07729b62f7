// The workbench: servers, tool calls, test cases and evaluation runs.
// Routes, field names, types and constraints follow the wire format of qyl's MCP runner
// (qyl-api-schema 0.6.0), so that its clients work with Stipula.
// What additions.tsp declares is our own, and so are some optional parameters and fields.
import "@typespec/http";
import "@typespec/openapi3";
import "./auth.tsp";
import "./common.tsp";
import "./workspaces.tsp";
import "./servers.tsp";
import "./executions.tsp";
import "./assertions.tsp";
import "./suites.tsp";
import "./evaluations.tsp";
import "./exports.tsp";
import "./telemetry.tsp";
import "./problems.tsp";
import "./inspection.tsp";
import "./housekeeping.tsp";
import "./operations.tsp";
import "./additions.tsp";

using Http;

@service(#{ title: "Workbench" })
@useAuth(SessionCookie)
namespace Workbench;
