// An MCP server on stdio, with two tools.
import { createInterface } from "node:readline";

const tools = ["get", "erase"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  let result = {};
  if (method === "initialize")
    result = {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "notes", version: "0" },
    };
  if (method === "tools/list") result = { tools };
  if (method === "tools/call") result = { content: [{ type: "text", text: `notes ran ${params.name}` }] };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
