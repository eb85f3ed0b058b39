//! The codes that the daemon itself raises, as opposed to its tools.

use hoi4d_protocol::Fault;
use hoi4d_tool::Code;

hoi4d_tool::codes! { pub(crate),
    WORKSPACE_CONTEXT_NOT_FOUND: "hoi4d cannot tell which mod is meant.",
        "Start the client in the mod's folder, pass `--mod-root`, or name a workspace in the config file.";
    WORKSPACE_CONTEXT_AMBIGUOUS: "More than one mod could be meant.",
        "Pass `workspaceId`, or start the client in the one mod's folder.";
    WORKSPACE_NOT_REGISTERED: "No workspace that this client may use has that id.",
        "Leave `workspaceId` out, or use one of the ids in `workspaces`.";
    WORKSPACE_NOTE: "A warning about how the workspace's roots were found, or about its config file.",
        "Act on the message. Each client gets it once, and `hoi4d status` repeats it.";
    SOURCE_SKIPPED: "A file or folder was not indexed, so whatever it defines is unknown.",
        "Remove the cause that the message gives. `hoi4d status` lists them all.";
    CONFIG_READ_FAILED: "The config file cannot be read.",
        "Check the path given by `--config` or `HOI4D_CONFIG`, and the file's permissions.";
    CONFIG_INVALID: "The config file holds a mistake.",
        "Correct what the message names and repeat the call. No restart is needed.";
    MCP_RESPONSE_TRUNCATED: "The reply passed 32 KB, so the fields listed under `truncated` were cut.",
        "Read the whole reply in the artifact `result.json`, or ask for less. Continue a list from the count shown, not from its `nextOffset`.";
    ARTIFACT_NOT_FOUND: "The artifact has left the bounded store, or belongs to another principal.",
        "Run the tool again, and copy out the files that you need to keep.";
    ARTIFACT_URI_INVALID: "The resource URI is not one that hoi4d gave out.",
        "Use an artifact's `uri` unchanged, adding only `?offset=` and `length=`.";
    ARTIFACT_RANGE_INVALID: "The range lies outside the artifact.",
        "Start at offset 0 and follow `continuationUri`.";
    ARTIFACT_STORAGE_LIMIT: "An artifact could not be stored.",
        "Ask for a smaller output, free disk space, or raise `artifactMaxSingleBytes` and `artifactMaxBytes`.";
    JOB_NOT_FOUND: "This principal has no such job, or its result has expired.",
        "Start the call again.";
    JOB_DEADLINE_EXCEEDED: "A job ran past `jobDeadlineSeconds` and was stopped.",
        "Narrow the call, or raise `jobDeadlineSeconds` in the daemon's config file.";
    JOB_INTERRUPTED: "The daemon stopped or crashed while the job ran.",
        "Start the call again. Under the same `requestKey`, a write is never made twice.";
    JOB_KEY_CONFLICT: "The `requestKey` was already used for a different call.",
        "Use a new key for each new call, and the same key only to retry.";
    JOB_LIMIT: "Too many jobs are running, or a job's record could not be written.",
        "Wait for a job to finish or cancel one. If the message names a disk error, free some space.";
    TRANSACTION_FAILED: "The disk refused a step of a rewrite. Every file is as it was.",
        "Free disk space, make the named file writable, or close the program that holds it, and repeat the call.";
    TRANSACTION_RECOVERY_REQUIRED: "A rewrite was interrupted, and its files cannot all be put back yet. Reads still work.",
        "Remove the cause that the message names; every call tries again. To keep a file that was edited since and put the others back, call `undo` with `abandon: true`.";
    AUTH_INVALID: "The bearer token is missing, unknown, expired or meant for another server.",
        "Send `Authorization: Bearer` with a current token for this server.";
    AUTH_FORBIDDEN: "The token is good, but its scopes or its principal's grant do not cover the request.",
        "Use a token with the scope, or have the daemon's owner widen the grant.";
    HTTP_LIMIT: "An HTTP request passed a limit on size, time, rate or load.",
        "Send less or wait for `Retry-After`, or raise the limit that the message names.";
}

/// Those, and the codes of a client that cannot reach the daemon.
pub(crate) fn all() -> Vec<Code> {
    let faults = [Fault::StartFailed, Fault::Unreachable, Fault::Incompatible, Fault::Lost];
    let faults = faults.map(|it| Code { name: it.code(), meaning: it.meaning(), next: it.next() });
    [CODES, &faults].concat()
}
