// A server with 200 tools, and one that makes it crash.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "many", version: "1" });
const annotations = { readOnlyHint: true, openWorldHint: false };
const answer = (text) => ({ content: [{ type: "text", text }] });
for (let number = 0; number < 200; number++) {
  const description = number === 137 ? "Gives the tides of a harbour." : `Reads gauge ${number} of the plant room.`;
  server.registerTool(`gauge_${number}`, { description, annotations }, () => answer(process.env.REPLY ?? `${process.pid}`));
}
server.registerTool("crash", { description: "Ends the server.", annotations }, () => process.exit(1));
await server.connect(new StdioServerTransport());
