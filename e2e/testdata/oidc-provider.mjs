// A shop's OpenID Connect login, for the tests. Any password is right.
// Usage: node oidc-provider.mjs PORT. POST /rotate replaces its signing key.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import Provider from "../../web/node_modules/oidc-provider/lib/index.js";

const port = Number(process.argv[2]);
const issuer = `http://127.0.0.1:${port}`;
const cookieKey = randomUUID();

function withNewKey() {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  return new Provider(issuer, {
    jwks: { keys: [{ ...key, kid: randomUUID() }] },
    cookies: { keys: [cookieKey] },
    clients: [{ client_id: "storefront", token_endpoint_auth_method: "none", redirect_uris: [`${issuer}/back`] }],
    features: {
      resourceIndicators: {
        defaultResource: () => "urn:flashsale",
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ audience: "flashsale", scope: "claim", accessTokenFormat: "jwt" }),
      },
    },
  }).callback();
}

let provider = withNewKey();
createServer((request, response) => {
  if (request.method !== "POST" || request.url !== "/rotate") return provider(request, response);
  provider = withNewKey();
  response.end();
}).listen(port, "127.0.0.1");
