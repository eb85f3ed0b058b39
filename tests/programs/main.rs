//! Tests of the real programs, from outside. They are one binary so that they link once.

mod check;
mod cli;
mod damage;
mod docs;
mod faults;
mod harness;
mod http;
mod jobs;
mod layout;
mod lifecycle;
mod mcp;
mod relay;
mod setup;
mod storm;
mod workspaces;
mod writes;
