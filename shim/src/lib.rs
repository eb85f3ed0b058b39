//! The stdio relay that an MCP client spawns.
