//! Whatever step fails, the mod ends up all old or all new.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::AtomicUsize;

use hoi4d_layers::GamePath;
use hoi4d_tool::FileChange;

use super::*;

const OLD: [(&str, &str); 3] =
    [("events/a.txt", "a"), ("events/b.txt", "b"), ("events/gone.txt", "gone")];
const NEW: [(&str, &str); 3] =
    [("common/new/c.txt", "c"), ("events/a.txt", "A"), ("events/b.txt", "B")];

struct Fixture(tempfile::TempDir);

impl Fixture {
    fn new() -> Fixture {
        let fixture = Fixture(tempfile::tempdir().unwrap());
        fs::create_dir_all(fixture.root().join("events")).unwrap();
        OLD.iter().for_each(|(path, text)| fs::write(fixture.root().join(path), text).unwrap());
        fixture
    }

    fn root(&self) -> PathBuf {
        dunce::canonicalize(self.0.path()).unwrap().join("mod")
    }

    /// A journal whose steps fail where `fails` says so of their number.
    fn journal(&self, fails: impl Fn(usize) -> bool + Send + Sync + 'static) -> ModJournal {
        let steps = AtomicUsize::new(0);
        let fault = move || {
            if fails(steps.fetch_add(1, Relaxed)) {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                Ok(())
            }
        };
        ModJournal::new(
            self.root(),
            self.0.path().join("journal"),
            Disk { fault: Some(Box::new(fault)) },
        )
    }

    /// Every file, and every folder that is empty.
    fn tree(&self) -> BTreeMap<String, String> {
        let (mut tree, mut unread) = (BTreeMap::new(), vec![self.root()]);
        while let Some(path) = unread.pop() {
            let inside: Vec<_> = fs::read_dir(&path)
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().path())
                .collect();
            if inside.is_empty() {
                let name =
                    path.strip_prefix(self.root()).unwrap().to_string_lossy().replace('\\', "/");
                tree.insert(name, fs::read_to_string(&path).unwrap_or_default());
            }
            unread.extend(inside);
        }
        tree
    }

    fn is(&self, files: [(&str, &str); 3]) -> bool {
        self.tree() == files.map(|(path, text)| (path.into(), text.into())).into()
    }
}

fn change(
    from: [(&'static str, &'static str); 3],
    to: [(&'static str, &'static str); 3],
) -> Commit {
    let (from, to) = (BTreeMap::from(from), BTreeMap::from(to));
    let paths: std::collections::BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let file = |path: &&str| FileChange {
        path: GamePath::parse(path).unwrap(),
        old: from.get(path).map(|&text| text.into()),
        new: to.get(path).map(|&text| text.into()),
    };
    Commit {
        summary: "test".into(),
        files: paths.into_iter().map(file).collect(),
        ..Commit::default()
    }
}

fn commit(journal: &ModJournal) -> Result<String, ToolError> {
    journal.writer()?.commit("test", Some("key"), &change(OLD, NEW))
}

#[test]
fn one_failed_step_leaves_what_the_answer_says() {
    let mut failures = 0;
    for step in 0..40 {
        let fixture = Fixture::new();
        match commit(&fixture.journal(move |own| own == step)) {
            Ok(_) => assert!(fixture.is(NEW), "step {step}"),
            Err(error) => {
                assert!(error.is(TRANSACTION_FAILED) && fixture.is(OLD), "step {step}: {error}");
                failures += 1;
            }
        }
    }
    assert!((20..40).contains(&failures), "{failures} steps failed");
}

#[test]
fn a_crash_at_any_step_of_a_commit_and_of_its_recovery_is_mended() {
    for step in 0..35 {
        let fixture = Fixture::new();
        let _ = commit(&fixture.journal(move |own| own >= step));
        // Each start gets a step further than the one before.
        assert!((0..40).any(|limit| fixture.journal(move |own| own >= limit).recover().is_ok()));
        let is_listed = fixture.journal(|_| false).made_for("key").is_some();
        assert!(fixture.is(if is_listed { NEW } else { OLD }), "step {step}: {:?}", fixture.tree());
    }
}

#[test]
fn an_edit_after_a_crash_is_never_overwritten() {
    let half_swapped = (0..).map(|step| {
        let fixture = Fixture::new();
        let _ = commit(&fixture.journal(move |own| own >= step));
        fixture
    });
    let fixture =
        half_swapped.take(40).find(|fixture| fixture.tree()["events/a.txt"] == "A").unwrap();
    fs::write(fixture.root().join("events/a.txt"), "mine").unwrap();
    let journal = fixture.journal(|_| false);
    let refusal = commit(&journal).unwrap_err();
    assert!(refusal.is(TRANSACTION_RECOVERY_REQUIRED) && refusal.message.contains("events/a.txt"));
    assert_eq!(journal.abandon().unwrap(), ["events/a.txt"]);
    assert!(fixture.is([("events/a.txt", "mine"), OLD[1], OLD[2]]) && journal.recover().is_ok());
}

#[test]
fn a_file_that_changed_is_stale_and_an_undo_removes_made_folders() {
    let fixture = Fixture::new();
    let journal = fixture.journal(|_| false);
    let id = commit(&journal).unwrap();
    assert_eq!(commit(&journal).unwrap_err().code, "TRANSACTION_STALE");
    journal
        .writer()
        .unwrap()
        .commit("undo", None, &Commit { undoes: Some(id), ..change(NEW, OLD) })
        .unwrap();
    assert!(fixture.is(OLD), "{:?}", fixture.tree());
}

#[cfg(unix)]
#[test]
fn links_that_lead_out_are_refused_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let fixture = Fixture::new();
    let journal = fixture.journal(|_| false);
    symlink(fixture.0.path(), fixture.root().join("common")).unwrap();
    assert_eq!(commit(&journal).unwrap_err().code, "PATH_NOT_WRITABLE");
    assert!(!fixture.0.path().join("new").exists());
    fs::remove_file(fixture.root().join("common")).unwrap();
    let file = fixture.root().join("events/a.txt");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
    assert_eq!(commit(&journal).unwrap_err().code, "PATH_NOT_WRITABLE");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    commit(&journal).unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let fixture = Fixture::new();
    let journal = fixture.journal(|_| false);
    let stored = concat!(
        r#"{"format":1,"id":"tx_1_0a1b2c3d","root":"mod","tool":"rename","summary":"s","time":"2027-01-01T00:00:00Z","#,
        r#""undoes":null,"request":null,"folders":[],"files":[{"path":"events/a.txt","oldSize":3,"#,
        r#""old":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","new":null}]}"#,
        "\nabc"
    );
    fs::create_dir(&journal.folder).unwrap();
    fs::write(journal.folder.join("tx_1_0a1b2c3d.done"), stored).unwrap();
    assert_eq!(journal.transactions()[0].tool, "rename");
    assert_eq!(journal.files("tx_1_0a1b2c3d").unwrap()[0].old.as_deref(), Some(&b"abc"[..]));
}
