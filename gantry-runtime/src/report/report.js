// Builds a step's exact request when it is opened, from the pool of parts that all requests share.

/** @type {unknown[] | undefined} */
let pool;

/**
 * @param {number} index
 * @returns {unknown}
 */
function expand(index) {
  pool ??= /** @type {unknown[]} */ (JSON.parse(document.getElementById("requests")?.textContent ?? "[]"));
  const entry = pool[index];
  if (Array.isArray(entry)) return entry.map(expand);
  if (entry === null || typeof entry !== "object") return entry;
  return Object.fromEntries(Object.entries(entry).map(([key, member]) => [key, expand(member)]));
}

for (const details of document.querySelectorAll("details")) {
  const fill = () => {
    const body = details.querySelector("pre");
    if (body) body.textContent = JSON.stringify(expand(Number(details.dataset.request)), null, 2);
  };
  details.addEventListener("toggle", fill, { once: true });
}
