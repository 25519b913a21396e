// Posts a multipart form. A failure becomes an Error whose message is suitable for display.
// Its `isTransient` tells whether the same request may succeed later, and `field` names the invalid input.
const DEFAULT_TIMEOUT_MS = 180_000; // allows for the largest upload on slow Wi-Fi

export async function postForm(path, values, signal, timeoutMs = DEFAULT_TIMEOUT_MS) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) body.set(name, value ?? "");
  const controller = new AbortController(); // AbortSignal.any needs Safari 17.4
  const abortRequest = () => controller.abort();
  const timer = setTimeout(abortRequest, timeoutMs);
  signal.throwIfAborted();
  signal.addEventListener("abort", abortRequest);
  let response, text;
  try {
    response = await fetch(path, { method: "POST", body, signal: controller.signal });
    text = await response.text();
  } catch {
    const cause = controller.signal.aborted ? "took too long to answer" : "did not answer";
    const message = `The server ${cause}. Check that it is running and on your network.`;
    throw Object.assign(new Error(message), { isTransient: true });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abortRequest);
  }
  if (response.ok) return JSON.parse(text);
  const field = decodeURIComponent(response.headers.get("X-Field") ?? "");
  throw Object.assign(new Error(text), { field, isTransient: response.status >= 500 });
}
