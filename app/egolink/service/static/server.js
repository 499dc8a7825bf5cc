// Requests to the API. The token lasts as long as the tab.

export class Refusal extends Error {
  constructor(status, { detail, unrecognised = [] }) {
    super(detail);
    Object.assign(this, { status, unrecognised });
  }
}

export const setToken = (token) => sessionStorage.setItem("token", token.trim());
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export async function request(path, body) {
  const token = sessionStorage.getItem("token");
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, {});
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. Check that egolink serve is running, and try again.");
  });
  if (response.ok) return response;
  const unexplained = { detail: `The server answered with status ${response.status}.` };
  throw new Refusal(response.status, await response.json().catch(() => unexplained));
}

export const ask = async (path, body) => (await request(path, body)).json();

// Answers can overtake each other. Only that to the last question is given; the others come back as null.
export function latest(path) {
  let last = 0;
  return async (body) => {
    const number = ++last;
    try {
      const answer = body && (await ask(path, body));
      return number === last ? answer : null;
    } catch (error) {
      if (number === last) throw error;
      return null;
    }
  };
}
