/** An answer with an HTTP error status. `onRequest` may throw one. */
export class HttpError extends Error {
  constructor(status, message, errors) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

/** An entry in the `errors` of a GraphQL answer, whose status is 200. */
export class GraphqlError extends Error {
  constructor(type, message, path, data) {
    super(message);
    Object.assign(this, { type, path, data });
  }
}

/** The connection is cut without an answer. */
export class Disconnection extends Error {}
