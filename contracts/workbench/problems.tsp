using Http;

namespace Workbench;

/** Why a request was refused, in the form of RFC 9457. */
model ProblemDetails {
  /** Names the cause, for programs. */
  type: url = "about:blank";

  /** The sort of refusal. */
  title: string;

  /** The reply's HTTP status. */
  status: int32;

  /** The cause, for people. */
  detail?: string;

  /** Names this one occurrence. */
  instance?: url;

  /** When it happened. */
  timestamp?: utcDateTime;
}

/** One fault in a request. */
model ValidationErrorDetail {
  /** The parameter, or the place in the body. */
  field: string;

  /** What is wrong with it. */
  message: string;

  /** The rule that it breaks. */
  code: string;

  /** The value, as text. */
  rejected_value?: string;
}

/** The request is malformed. */
model ValidationError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Validation Failed";

  /** Its faults. */
  errors: ValidationErrorDetail[];
}

/** The request has no valid session or token. */
model UnauthorizedError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Unauthorized";
}

/** The request comes from elsewhere, or asks for what the operator has not allowed. */
model ForbiddenError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Forbidden";

  /** What the operator would have to allow. */
  required_permission?: string;
}

/** The session has no such thing. */
model NotFoundError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Not Found";

  /** What sort of thing was sought. */
  resource_type?: string;

  /** Its id. */
  resource_id?: string;
}

/** The request does not fit the present state of things. */
model ConflictError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Conflict";

  /** The id of what stands in its way. */
  conflicting_resource?: string;
}

/** The workbench itself is at fault. */
model InternalServerError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Internal Server Error";

  /** Finds the fault in the workbench's log. */
  error_code?: string;
}

/** The MCP server did not give what was needed. */
model BadGatewayError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Bad Gateway";

  /** The server's id. */
  dependency?: string;
}

/** The workbench cannot serve requests just now. */
model ServiceUnavailableError extends ProblemDetails {
  /** The sort of refusal. */
  title: "Service Unavailable";

  /** Why not. */
  reason?: "maintenance" | "overloaded" | "dependency_failure";
}

@error
model Refusal<Status extends int32, Problem> {
  @statusCode status: Status;
  @header contentType: "application/problem+json";
  @body problem: Problem;
}

alias Invalid = Refusal<400, ValidationError>;
alias Absent = Refusal<404, NotFoundError>;
alias Conflicting = Refusal<409, ConflictError>;
alias Unreachable = Refusal<502, BadGatewayError>;

// Any operation may give these.
alias Refused =
  | Refusal<401, UnauthorizedError>
  | Refusal<403, ForbiddenError>
  | Refusal<500, InternalServerError>
  | Refusal<503, ServiceUnavailableError>;
