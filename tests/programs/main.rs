//! Tests of the real programs, from outside. They are one binary so that they link once.

mod check;
mod cli;
mod docs;
mod harness;
mod http;
mod jobs;
mod layout;
mod lifecycle;
mod mcp;
mod relay;
mod setup;
mod workspaces;
mod writes;
