// Whether a native drag ended in a drop, which happens only where the page accepts it.

export const drop = { happened: false };

export function awaitDrop() {
  drop.happened = false;
  addEventListener('drop', () => (drop.happened = true), { capture: true, once: true });
}
