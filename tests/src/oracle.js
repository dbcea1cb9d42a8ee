// Gives the role and name, from Chromium's own accessibility tree, of each control in the viewport,
// and whether the pointer would reach it.
(() => {
  const CONTROL =
    /^(button|link|checkbox|radio|switch|tab|option|menuitem\w*|treeitem|textbox|searchbox|combobox|spinbutton|slider|listbox)$/;
  const controls = [];
  /** @param {Document | ShadowRoot} root */
  function search(root) {
    for (const element of root.querySelectorAll('*')) {
      if (element.shadowRoot) search(element.shadowRoot);
      if (!element.matches('a, button, input, select, textarea, summary, option, [role]')) continue;
      const box = element.getClientRects()[0];
      if (!box || box.top > innerHeight || element.getBoundingClientRect().bottom < 0) continue;
      const { computedRole, computedName } = /** @type {any} */ (element);
      // ARIA has no word for the roles of these two.
      const role = element.matches('summary, input[type=file]') && !element.role ? 'button' : computedRole;
      const hit = root.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      const reachable = element.contains(hit) && element.checkVisibility({ opacityProperty: true });
      if (CONTROL.test(role)) controls.push([role, computedName.replace(/[\p{Co}\u200b\u00ad]/gu, '').replace(/\s+/g, ' ').trim(), reachable]);
    }
  }
  search(document);
  return controls;
})();
