//! The rule table, which `docs/rules.md` describes.
