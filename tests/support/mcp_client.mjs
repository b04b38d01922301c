// Drives `symnav mcp` with the official TypeScript SDK, and prints what it saw as JSON.
//
// Usage: node mcp_client.mjs PACKAGES SYMNAV CALLS
// PACKAGES is the folder whose node_modules holds the SDK. CALLS is a JSON array of tool calls.

import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const [packages, symnav, calls] = process.argv.slice(2);
const require = createRequire(join(packages, "package.json"));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const errors = [];
const client = new Client({ name: "symnav-tests", version: "0" });
client.onerror = (error) => errors.push(String(error));
await client.connect(new StdioClientTransport({ command: symnav, args: ["mcp"], env: process.env }));

try {
  await client.ping();
  const { tools } = await client.listTools();
  const results = [];
  for (const call of JSON.parse(calls)) {
    results.push(await client.callTool(call));
  }
  const server = client.getServerVersion();
  process.stdout.write(JSON.stringify({ server, tools, results, errors }));
} finally {
  await client.close();
}
