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
  /** @type {Map<string, ChildNode>} */
  const children = new Map();
  for (const node of parent.childNodes) {
    const kind = `${node.nodeName}#${node instanceof Element ? node.id : ""}`;
    const place = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, place);
    children.set(`${kind} ${place}`, node);
  }
  return children;
}

/**
 * Reports whether a node holds the focus or the start of the selection.
 * @param {Node} node
 */
const isInUse = (node) => node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);

/**
 * @param {Node} node
 * @param {Node | null} other
 */
const comesAfter = (node, other) =>
  other !== null && (other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING) > 0;

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const have = keyedChildren(shown);
  const want = keyedChildren(fresh);
  for (const [key, node] of have) {
    if (!want.has(key)) node.remove();
  }
  // The wanted children so far are in their order, and before the cursor.
  let cursor = shown.firstChild;
  for (const [key, wanted] of want) {
    const existing = have.get(key);
    if (!existing) {
      shown.insertBefore(wanted, cursor);
      continue;
    }
    // A node that is moved loses its focus and selection, so the others are moved around it.
    const staysPut = existing === cursor || (comesAfter(existing, cursor) && isInUse(existing));
    if (staysPut) cursor = existing.nextSibling;
    else shown.insertBefore(existing, cursor);
    morph(existing, wanted);
  }
}
