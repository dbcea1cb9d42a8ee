// What the pages that include this share: reporting a verdict, and changing while the model thinks.
const caseName = location.pathname.split('/').pop().replace('.html', '');
const report = (result, why = '') =>
  fetch(`/report?case=${caseName}&result=${result}&why=${encodeURIComponent(why)}`, { keepalive: true });

Object.assign(window, {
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
