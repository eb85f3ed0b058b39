//! The tools, called as a client would.
