//! A job as it is stored: one JSON file, written when the job begins and again when it ends.
//!
//! Users' results are kept in this form, so every later release must still read it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hoi4d_tool::ToolError;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::codes::{JOB_DEADLINE_EXCEEDED, JOB_INTERRUPTED};
use crate::dispatch::{Outcome, Progress};

pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub(super) format: u32,
    pub(crate) job_id: String,
    pub(super) owner: String,
    pub(crate) tool: String,
    pub(crate) state: State,
    /// RFC 3339, in UTC.
    pub(crate) created_at: String,
    pub(crate) updated_at: String,
    /// A hash of the call, kept if it came with a `requestKey`.
    #[serde(default)]
    pub(super) call_hash: Option<String>,
    /// The envelope, once the job is completed.
    #[serde(default)]
    pub(super) result: Value,
    /// The result's inline PNG, in base64.
    #[serde(default)]
    pub(super) image: Option<String>,
    #[serde(skip)]
    pub(super) progress: Option<Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Running,
    /// Told to stop, and not yet stopped. This is never stored.
    Cancelling,
    /// The tool answered, be it with an error.
    Completed,
    Cancelled,
    DeadlineExceeded,
    Interrupted,
}

impl Record {
    /// What the call would have returned in the foreground.
    pub(crate) fn outcome(&self) -> Outcome {
        let image = self.image.as_ref().and_then(|image| BASE64_STANDARD.decode(image).ok());
        Outcome { envelope: self.result.clone(), image, job: None }
    }

    /// The error for a job that ended without an answer and without being asked to.
    pub(crate) fn failure(&self) -> Option<ToolError> {
        let (code, what) = match self.state {
            State::DeadlineExceeded => (JOB_DEADLINE_EXCEEDED, "ran past its deadline"),
            State::Interrupted => (JOB_INTERRUPTED, "was running when the daemon ended"),
            _ => return None,
        };
        let error = ToolError::new(code, format!("the {} job {what}", self.tool));
        Some(error.with("jobId", &self.job_id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_format_1_opens_whole() {
        let stored = r#"{"format":1,"jobId":"job_1","owner":"local","tool":"help",
            "state":"completed","createdAt":"2027-01-01T00:00:00Z",
            "updatedAt":"2027-01-01T00:00:01Z","callHash":null,
            "result":{"status":"ok"},"image":"AQI="}"#;
        let outcome = serde_json::from_str::<Record>(stored).unwrap().outcome();
        assert_eq!(outcome.envelope["status"], "ok");
        assert_eq!(outcome.image, Some(vec![1, 2]));
    }
}
