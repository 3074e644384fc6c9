/** @import { Page, ProblemDocument } from "./types.js" */

const timeoutMS = 30_000;
const maxPages = 20;

/** A problem document. Status 0 means that no answer came. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {ProblemDocument} document
   */
  constructor(status, document) {
    super(document.detail ?? "");
    this.status = status;
    this.code = document.code ?? (status === 0 ? "no_answer" : "unavailable");
    this.document = document;
    this.badCells = document.errors ?? [];
  }

  /** Only a refusal proves that the request changed nothing. */
  get refused() {
    return this.status >= 400 && this.status < 500;
  }
}

/**
 * Narrows a caught value. Anything but a Problem is a bug, and is thrown on.
 * @param {unknown} error
 */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/**
 * @typedef {object} Options
 * @property {string} [method]
 * @property {string | null} [token]
 * @property {object} [json]
 * @property {Blob} [body]
 * @property {Record<string, string>} [headers]
 * @property {number} [timeoutMS]
 */

/** @returns {never} */
export function noAnswer() {
  throw new Problem(0, {});
}

/**
 * Returns a successful response, or throws a Problem.
 * @param {string} url
 * @param {Options} options
 */
export async function send(url, options = {}) {
  const headers = { ...options.headers };
  if (options.token) headers.Authorization = `Bearer ${options.token}`;
  if (options.json) headers["Content-Type"] = "application/json";
  const response = await fetch(url, {
    method: options.method,
    headers,
    cache: "no-store", // Chromium's cache would hold a read back behind a stalled one of the same URL.
    body: options.json ? JSON.stringify(options.json) : options.body,
    signal: AbortSignal.timeout(options.timeoutMS ?? timeoutMS),
  }).catch(noAnswer);
  if (!response.ok) throw new Problem(response.status, (await response.json().catch(() => null)) ?? {});
  return response;
}

/**
 * @template T
 * @param {string} url
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function fetchJSON(url, options) {
  const response = await send(url, options);
  return response.status === 204 ? /** @type {T} */ ({}) : response.json().catch(noAnswer);
}

/**
 * Reads a list to its end.
 * @template T
 * @param {string} path
 * @param {(url: string) => Promise<Page<T>>} get
 */
export async function fetchAll(path, get) {
  /** @type {T[]} */
  const rows = [];
  let cursor = "";
  for (let n = 0; n < maxPages; n++) {
    const page = await get(withQuery(path, { limit: "1000", cursor }));
    rows.push(...page.data);
    if (!page.next) break;
    cursor = page.next;
  }
  return rows;
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters empty ones are left out
 */
export function withQuery(path, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== "")));
  return query ? `${path}${path.includes("?") ? "&" : "?"}${query}` : path;
}
