//! The check before a commit, and the reply that every rewrite gives.

use hoi4d_check::{Changes, Checker, Shown, show};
use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_syntax::Bytes;
use hoi4d_tool::{
    Artifact, Commit, Context, FileChange, Finding, Reply, Severity, Status, ToolError,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{REWRITE_BLOCKED, diff};

const SHOWN_FILES: usize = 25;
const SHOWN_FINDINGS: usize = 8;
const SHOWN_DIFF_BYTES: usize = 3_000;

pub struct Review {
    before: Snapshot,
    /// The workspace as the change would leave it.
    pub after: Snapshot,
    commit: Commit,
    findings: Changes,
}

impl Review {
    pub(crate) fn new(
        context: &Context<'_>,
        before: Snapshot,
        after: Snapshot,
        commit: Commit,
    ) -> Result<Review, ToolError> {
        let mut findings = Checker::of(context).changes(&before, &after)?;
        // A reply shows no others.
        findings.added.retain(|it| matches!(it.severity, Severity::Error | Severity::Warning));
        context.check_cancelled()?;
        Ok(Review { before, after, commit, findings })
    }

    /// A change that brings back what was there, which no finding blocks.
    pub fn restoring(before: &Snapshot, files: Vec<FileChange>) -> Review {
        Review {
            before: before.clone(),
            after: before.clone(),
            commit: Commit { files, ..Commit::default() },
            findings: Changes::default(),
        }
    }

    /// Drops the new findings that are old faults under a new name or in a new place. `is_same` gets
    /// one that came and one that went, and each that went excuses at most one.
    pub fn excuse(&mut self, is_same: impl Fn(&Finding, &Finding) -> bool) {
        let Changes { added, removed } = &mut self.findings;
        added.retain(|new| {
            let old = removed.iter().position(|old| {
                old.rule == new.rule && old.severity == new.severity && is_same(new, old)
            });
            old.map(|index| removed.swap_remove(index)).is_none()
        });
    }

    /// Drops the new findings that only pass on a fault that was already there.
    pub fn forgive(&mut self, is_inherited: impl Fn(&Finding) -> bool) {
        self.findings.added.retain(|finding| !is_inherited(finding));
    }

    /// `data` is the tool's own part of the answer, and `summary` names the change in `undo`'s list.
    pub fn reply(
        self,
        code: &'static str,
        summary: String,
        data: impl Serialize,
    ) -> Result<Reply, ToolError> {
        let mut reply = Reply::ok(code, data);
        let Commit { files, patched, .. } = &self.commit;
        let whole = files.iter().map(|file| (&file.path, file.new.is_some()));
        let mut changed: Vec<_> = whole.chain(patched.iter().map(|it| (&it.0, true))).collect();
        changed.sort();
        let describe = |&(path, stays): &(&GamePath, bool)| {
            let action = match self.before.mod_file(path.as_str()) {
                _ if !stays => "remove",
                None if self.before.loaded_file(path.as_str()).is_some() => "copy",
                None => "create",
                Some(_) => "change",
            };
            json!({"path": path, "action": action})
        };
        reply.data["files"] = changed.iter().take(SHOWN_FILES).map(describe).collect();
        reply.data["fileCount"] = changed.len().into();
        describe_added(&self.after, &self.findings.added, &mut reply.data)?;

        let diff = diff::unified(&self.before, &self.commit);
        let shown = diff.replace("\r\n", "\n");
        let end = shown.floor_char_boundary(SHOWN_DIFF_BYTES);
        reply.data["diff"] = shown[..shown[..end].rfind('\n').map_or(end, |at| at + 1)].into();
        if end < shown.len() {
            reply.data["diffTruncated"] = true.into();
            reply.artifacts.push(Artifact {
                name: "change.diff".into(),
                mime_type: "text/x-diff",
                bytes: diff.into(),
            });
        }

        if self.findings.added.iter().any(|finding| finding.severity == Severity::Error) {
            (reply.status, reply.code) = (Status::Blocked, REWRITE_BLOCKED.name);
            reply.data["next"] = REWRITE_BLOCKED.next.into();
        } else {
            reply.commit = Some(Commit { summary, ..self.commit });
        }
        Ok(reply)
    }
}

/// Puts the first few new errors and warnings, and their counts, into a reply's data.
pub fn describe_added(
    after: &Snapshot,
    added: &[Finding],
    data: &mut Value,
) -> Result<(), ToolError> {
    let content =
        |path: &GamePath| after.file(path.as_str()).map_or(Ok(Bytes::new()), |file| file.read());
    let brief = |Shown { code, path, line, message, .. }| json!({"code": code, "path": path, "line": line, "message": message});
    for (severity, list, count) in [
        (Severity::Error, "newErrors", "newErrorCount"),
        (Severity::Warning, "newWarnings", "newWarningCount"),
    ] {
        let added: Vec<_> = added.iter().filter(|finding| finding.severity == severity).collect();
        if !added.is_empty() {
            let shown = show(after, &added[..added.len().min(SHOWN_FINDINGS)], &content)?;
            (data[list], data[count]) =
                (shown.into_iter().map(brief).collect(), added.len().into());
        }
    }
    Ok(())
}
