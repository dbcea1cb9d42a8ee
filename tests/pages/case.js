// What the pages that include this share: reporting a verdict, and changing while the model thinks.
const caseName = location.pathname.split('/').pop().replace('.html', '');
const report = (result, why = '') =>
  fetch(`/report?case=${caseName}&result=${result}&why=${encodeURIComponent(why)}`, { keepalive: true });

// Updates nodes in place, by position, as a framework does with a list that has no keys.
function patch(old, fresh) {
  const olds = [...old.childNodes];
  const news = [...fresh.childNodes];
  news.forEach((node, at) => {
    if (!olds[at]) old.append(node);
    else if (olds[at].nodeName !== node.nodeName) olds[at].replaceWith(node);
    else if (node instanceof Text) olds[at].data = node.data;
    else {
      for (const { name, value } of node.attributes) olds[at].setAttribute(name, value);
      patch(olds[at], node);
    }
  });
  olds.slice(news.length).forEach((node) => node.remove());
}

function render(html) {
  const root = document.querySelector('main') ?? document.body.appendChild(document.createElement('main'));
  patch(root, Object.assign(document.createElement('template'), { innerHTML: html }).content);
}

Object.assign(window, {
  render,
  /** Renders `view(was)`, and `view(now)` while the model thinks. */
  swap(view, was, now) {
    render(view(was));
    window.duringThink(() => render(view(now)));
  },
  /** The same for a list of people, which moves up by one. */
  shift: (row, list = (rows) => rows) =>
    window.swap((names) => list(names.map(row).join('')), ['Ann', 'Bob', 'Cyd'], ['Bob', 'Cyd', 'Dee']),
  $: (id) => document.getElementById(id),
  ok: () => report('ok'),
  wrong: (why) => report('wrong', why),
  judge: (got, want) => (got === want ? report('ok') : report('wrong', `got: ${got}`)),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
  otherOrigin: (query) => `http://${location.hostname === 'localhost' ? '127.0.0.1' : 'localhost'}:${location.port}${location.pathname}?${query}`,
  duringThink(change) {
    const gate = new EventSource(`/gate?case=${caseName}`);
    gate.onmessage = () => {
      gate.close();
      change();
    };
  },
});
