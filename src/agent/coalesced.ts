/** A call that is made during another does not nest: the work is done once more, right after. */
export function coalesced(work: () => void): () => void {
  let running = false;
  let again = false;
  return () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        work();
      }
    } finally {
      running = false;
    }
  };
}
