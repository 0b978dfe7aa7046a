/** Signs in to Gitea's web pages, for what people can do there and not through the API. Resolves to a form poster. */
export async function signIn(url, login, password) {
  const cookies = new Map();

  async function visit(path, fields) {
    const reply = await fetch(url + path, {
      method: fields ? 'POST' : 'GET',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
      body: fields && new URLSearchParams({ ...fields, _csrf: cookies.get('_csrf') ?? '' }),
      redirect: 'manual',
    });
    for (const cookie of reply.headers.getSetCookie()) cookies.set(...cookie.split(';')[0].split('='));
    const text = await reply.text();
    if (reply.status >= 400) throw new Error(`${path} gave ${reply.status}: ${text.slice(0, 300)}`);
  }

  await visit('/user/login', { user_name: login, password });
  // The first page after signing in hands out the token for forms.
  await visit('/user/settings/appearance');
  return visit;
}
