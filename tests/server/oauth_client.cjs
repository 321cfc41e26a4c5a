// Connects the official TypeScript client with OAuth: node oauth_client.cjs MCP_URL KEY
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const {
  StreamableHTTPClientTransport,
} = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const [address, key] = process.argv.slice(2);
const saved = { consents: 0 };
const redirectUrl = "https://client.example/callback"; // Never visited: redirects are only read.

const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Node", redirect_uris: [redirectUrl] },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  async redirectToAuthorization(url) {
    const page = await fetch(url);
    const body = new URLSearchParams({ key });
    const answer = await fetch(page.url, { method: "POST", body, redirect: "manual" });
    saved.code = new URL(answer.headers.get("location")).searchParams.get("code");
    saved.consents += 1;
  },
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
const newClient = () => new Client({ name: "node", version: "1" });

async function main() {
  const first = newTransport();
  try {
    await newClient().connect(first);
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) throw error;
    await first.finishAuth(saved.code);
  }
  const client = newClient();
  await client.connect(newTransport());
  await client.callTool({ name: "remember", arguments: { content: "From Node." } });

  const before = saved.tokens.refresh_token;
  saved.tokens.access_token = "lapsed";
  const listed = await client.callTool({ name: "list_episodes", arguments: {} });
  const episodes = JSON.parse(listed.content[0].text).map((episode) => episode.content);
  const renewed = saved.tokens.refresh_token !== before;
  console.log(JSON.stringify({ consents: saved.consents, episodes, renewed }));
  await client.close();
}

main();
