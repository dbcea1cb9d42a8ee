// Builds a step's exact request when it is opened, from the pool of parts that all requests share.

/** @typedef {{entries: unknown[], lists: number[][]}} Pool */

/** @type {Pool | undefined} */
let pool;

/**
 * @param {number} index
 * @returns {unknown}
 */
function expand(index) {
  pool ??= /** @type {Pool} */ (JSON.parse(document.getElementById("requests")?.textContent ?? ""));
  const { entries, lists } = pool;
  const entry = entries[index];
  /** @param {number | [number, number]} member */
  const indexes = (member) => (Array.isArray(member) ? (lists[member[0]] ?? []).slice(0, member[1]) : [member]);
  if (Array.isArray(entry)) return entry.flatMap(indexes).map(expand);
  if (entry === null || typeof entry !== "object") return entry;
  if ("picture" in entry && Array.isArray(entry.picture)) {
    const [name, isUrl] = entry.picture;
    const url = document.querySelector(`[data-picture="${name}"]`)?.getAttribute("src");
    return isUrl ? url : url?.split(",")[1];
  }
  return Object.fromEntries(Object.entries(entry).map(([key, member]) => [key, expand(member)]));
}

for (const details of document.querySelectorAll("details")) {
  const fill = () => {
    const body = details.querySelector("pre");
    if (body) body.textContent = JSON.stringify(expand(Number(details.dataset.request)), null, 2);
  };
  details.addEventListener("toggle", fill, { once: true });
}
