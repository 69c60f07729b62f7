// These stand outside the service's namespace, or they would be emitted as schemas too.
using Http;

/** The start-up token, for a caller that can set no header. */
model TokenInQuery is ApiKeyAuth<ApiKeyLocation.query, "token">;

/** The secrets of a session that has signed in. */
model SessionCookie is ApiKeyAuth<ApiKeyLocation.cookie, "qyl-mcp-session">;
