// Changes a page into a fresh copy of it, and touches only what differs. So the
// selection, the focus, the scroll position and whatever is being typed all stay.

/**
 * Makes a node like another of its kind, whose children it may take.
 * @param {Node} shown
 * @param {Node} fresh
 */
export function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
  } else if (!shown.hasAttribute("data-keep")) {
    morphAttributes(shown, fresh);
    morphChildren(shown, fresh);
  }
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue; // The reader decides what is open.
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * Keys each child by its id, or else by its place among those of its kind.
 * @param {Element} parent
 */
function keyedChildren(parent) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return new Map(
    [...parent.childNodes].map((node) => {
      const kind = `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return [`${kind} ${counts.get(kind)}`, node];
    }),
  );
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const have = keyedChildren(shown);
  const want = keyedChildren(fresh);
  for (const [key, node] of have) if (!want.has(key)) node.remove();
  const selection = getSelection();
  /** @param {Node} node */
  const inUse = (node) => node.contains(document.activeElement) || node.contains(selection?.anchorNode ?? null);
  let cursor = shown.firstChild;
  for (const [key, next] of want) {
    const node = have.get(key) ?? next;
    // A node that is moved loses its focus and selection, so the others are moved around it.
    const ahead = cursor !== null && (cursor.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING) > 0;
    if (node === cursor || (node !== next && ahead && inUse(node))) cursor = node.nextSibling;
    else shown.insertBefore(node, cursor);
    if (node !== next) morph(node, next);
  }
}
