//! The live index against a fresh one, on real folders.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;

struct Bench {
    folder: TempDir,
    roots: Roots,
    freshness: Freshness,
}

impl Bench {
    fn new(freshness: Freshness) -> Bench {
        let folder = tempfile::tempdir().unwrap();
        let fixture =
            "//- game/events/0.txt\ncountry_event = { id = e.1 }\n//- mod/descriptor.mod\n";
        Bench { roots: hoi4d_testkit::write(fixture, folder.path()), folder, freshness }
    }

    fn start_with(&self, limits: Limits) -> LiveIndex {
        LiveIndex::start(Options {
            folder: self.folder.path().join("home"),
            freshness: self.freshness,
            limits,
        })
    }

    fn start(&self) -> LiveIndex {
        self.start_with(Limits::default())
    }

    /// Starts an index, checks it and stores it.
    fn parsed_on_start(&self) -> u64 {
        let index = self.start();
        self.assert_current(&index);
        index.flush();
        index.status().files_parsed
    }

    fn path(&self, path: &str) -> PathBuf {
        self.roots.mod_root.join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn snapshot(&self, index: &LiveIndex) -> Result<Snapshot, ToolError> {
        index.snapshot("test", &self.roots, &|_, _| {})
    }

    #[track_caller]
    fn assert_current(&self, index: &LiveIndex) {
        let fresh = scan_once(&self.roots, Limits::default(), &|_, _| {}).unwrap();
        assert_eq!(dump(&self.snapshot(index).unwrap()), dump(&fresh));
    }
}

/// Everything that a tool can see, reached both by file and by name.
fn dump(snapshot: &Snapshot) -> Vec<String> {
    let mut lines = vec![snapshot.revision().to_owned()];
    for file in snapshot.all_files_under("") {
        lines.push(format!("{file:?} {} {:?}", file.is_hidden(), file.faults()));
        lines.extend(file.definitions().map(|found| format!("{found:?}")));
        lines.extend(file.references().map(|found| format!("{found:?}")));
    }
    for id in (0..4).map(|number| format!("e.{number}")) {
        let kind = hoi4d_rules::Kind::EVENT;
        lines.push(format!("{:?} {:?}", snapshot.resolve(kind, &id), snapshot.usages(kind, &id)));
    }
    lines
}

const FOLDERS: [&str; 5] =
    ["events", "common/scripted_effects", "common/parked", "events/old", "gfx/icons"];

#[derive(Clone, Debug)]
enum Edit {
    Write(usize, u8, u8),
    SaveByRename(usize, u8, u8),
    Delete(usize, u8),
    MoveFolder(usize, usize),
    DeleteFolder(usize),
    Descriptor(bool),
    Call,
    Restart,
}

fn edit() -> impl Strategy<Value = Edit> {
    let (folder, file, id) = (0..FOLDERS.len(), 0..3u8, 0..4u8);
    prop_oneof![
        5 => (folder.clone(), file.clone(), id.clone()).prop_map(|(a, b, c)| Edit::Write(a, b, c)),
        2 => (folder.clone(), file.clone(), id).prop_map(|(a, b, c)| Edit::SaveByRename(a, b, c)),
        2 => (folder.clone(), file).prop_map(|(a, b)| Edit::Delete(a, b)),
        3 => (folder.clone(), folder.clone()).prop_map(|(a, b)| Edit::MoveFolder(a, b)),
        1 => folder.prop_map(Edit::DeleteFolder),
        1 => any::<bool>().prop_map(Edit::Descriptor),
        6 => Just(Edit::Call),
        1 => Just(Edit::Restart),
    ]
}

fn follows_edits(freshness: Freshness, edits: Vec<Edit>) {
    let bench = Bench::new(freshness);
    let mut index = bench.start();
    bench.assert_current(&index);
    // Every version has the same length, so that only the content tells them apart.
    let text = |id| {
        format!("country_event = {{ id = e.{id} immediate = {{ news_event = e.{} }} }}", 3 - id)
    };
    let path = |folder: usize, file| format!("{}/{file}.txt", FOLDERS[folder]);
    for edit in edits {
        match edit {
            Edit::Write(folder, file, id) => bench.write(&path(folder, file), &text(id)),
            Edit::SaveByRename(folder, file, id) => {
                let temporary = path(folder, file) + ".tmp";
                bench.write(&temporary, &text(id));
                fs::rename(bench.path(&temporary), bench.path(&path(folder, file))).unwrap();
            }
            Edit::Delete(folder, file) => _ = fs::remove_file(bench.path(&path(folder, file))),
            Edit::MoveFolder(from, to) => {
                _ = fs::rename(bench.path(FOLDERS[from]), bench.path(FOLDERS[to]))
            }
            Edit::DeleteFolder(folder) => _ = fs::remove_dir_all(bench.path(FOLDERS[folder])),
            Edit::Descriptor(on) => {
                bench.write("descriptor.mod", if on { "replace_path = events" } else { "" })
            }
            Edit::Call => bench.assert_current(&index),
            Edit::Restart => {
                index.flush();
                index = bench.start();
            }
        }
    }
    bench.assert_current(&index);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_index_updated_by_events_equals_a_fresh_one(edits in proptest::collection::vec(edit(), 40)) {
        follows_edits(Freshness::Events, edits);
    }

    #[test]
    fn an_index_updated_by_sweeps_equals_a_fresh_one(edits in proptest::collection::vec(edit(), 40)) {
        follows_edits(Freshness::Sweep, edits);
    }

    #[test]
    fn a_warm_start_equals_a_cold_one_and_parses_nothing(ids in proptest::collection::vec(0..4u8, 1..6)) {
        let bench = Bench::new(Freshness::Events);
        for (file, id) in ids.iter().enumerate() {
            bench.write(&format!("events/{file}.txt"), &format!("country_event = {{ id = e.{id} wrong }}"));
        }
        let cold = bench.start();
        let expected = dump(&bench.snapshot(&cold).unwrap());
        cold.flush();
        let warm = bench.start();
        prop_assert_eq!(dump(&bench.snapshot(&warm).unwrap()), expected);
        prop_assert_eq!(warm.status().files_parsed, 0);
    }
}

#[test]
fn a_checkout_of_two_thousand_files_is_seen_at_once() {
    let bench = Bench::new(Freshness::Events);
    let index = bench.start();
    for branch in 0..2 {
        bench.assert_current(&index);
        let _ = fs::remove_dir_all(bench.path("events"));
        for file in 0..2_000 {
            // Enough names to fill the table of recent files, and so rebuild the settled one.
            let calls: String =
                (0..45).map(|call| format!("news_event = n{file}.{call} ")).collect();
            bench.write(
                &format!("events/{file}.txt"),
                &format!("country_event = {{ id = e.{branch} immediate = {{ {calls} }} }}"),
            );
        }
    }
    bench.assert_current(&index);
}

#[test]
fn a_root_that_vanishes_and_returns_is_followed() {
    let bench = Bench::new(Freshness::Events);
    let index = bench.start();
    bench.assert_current(&index);
    fs::rename(&bench.roots.mod_root, bench.folder.path().join("away")).unwrap();
    assert!(bench.snapshot(&index).is_err_and(|error| error.is(WORKSPACE_INACCESSIBLE)));
    for id in 2..4 {
        bench.write("events/a.txt", &format!("country_event = {{ id = e.{id} }}"));
        bench.assert_current(&index);
    }
}

#[test]
fn the_status_names_the_layers_that_are_swept() {
    for (freshness, is_swept) in
        [(Freshness::Sweep, true), (Freshness::Events, !cfg!(target_os = "linux"))]
    {
        let bench = Bench::new(freshness);
        let index = bench.start();
        let [_, snapshot] = [(); 2].map(|()| bench.snapshot(&index).unwrap());
        assert_eq!(index.status().swept.contains(&snapshot.mod_layer().root().into()), is_swept);
    }
}

#[test]
fn a_damaged_store_is_rebuilt() {
    for damage in [
        |bytes: &mut Vec<u8>| bytes.fill(0xA5),
        |bytes: &mut Vec<u8>| bytes.truncate(bytes.len().min(100)),
    ] {
        let bench = Bench::new(Freshness::Events);
        assert_eq!(bench.parsed_on_start(), 1);
        let stores = fs::read_dir(bench.folder.path().join("home")).unwrap();
        for file in stores.flat_map(|store| fs::read_dir(store.unwrap().path()).unwrap()).flatten()
        {
            if let Ok(mut bytes) = fs::read(file.path()) {
                damage(&mut bytes);
                fs::write(file.path(), bytes).unwrap();
            }
        }
        assert_eq!([bench.parsed_on_start(), bench.parsed_on_start()], [1, 0]);
    }
}

#[test]
fn a_bloated_store_is_rebuilt_with_all_that_it_knew() {
    let bench = Bench::new(Freshness::Events);
    bench.parsed_on_start();
    let folders = fs::read_dir(bench.folder.path().join("home")).unwrap();
    let mut blobs = folders.map(|folder| folder.unwrap().path().join("blobs"));
    let garbage = blobs.find(|blobs| blobs.exists()).unwrap().join("1");
    fs::File::create(&garbage).unwrap().set_len(64 << 20).unwrap();
    bench.write("events/more.txt", "country_event = { id = more.1 }");
    assert_eq!([bench.parsed_on_start(), bench.parsed_on_start()], [1, 0]);
    assert!(!garbage.exists());
}

#[test]
fn limits_refuse_a_layer_until_it_fits_again() {
    let bench = Bench::new(Freshness::Events);
    let index = bench.start_with(Limits { max_files: 4, max_bytes: 100, max_file_bytes: 80 });
    let code = || bench.snapshot(&index).err().map(|error| error.code);
    bench.write("events/large.txt", &"#".repeat(81));
    let snapshot = bench.snapshot(&index).unwrap();
    assert!(snapshot.notices().any(|(_, notice)| notice.reason.contains("scanMaxFileBytes")));
    ["events/a.txt", "events/b.txt"].iter().for_each(|path| bench.write(path, &"#".repeat(60)));
    assert_eq!(code(), Some("SCAN_BYTE_LIMIT"));
    bench.write("events/b.txt", "");
    assert_eq!(code(), None);
    bench.write("events/c.txt", "");
    assert_eq!(code(), Some("SCAN_PATTERN_LIMIT"));
}

#[test]
fn equal_files_in_two_mods_are_parsed_once_and_old_revisions_are_kept() {
    let (first, second) = (Bench::new(Freshness::Events), Bench::new(Freshness::Events));
    let index = first.start();
    let before = first.snapshot(&index).unwrap();
    second.snapshot(&index).unwrap();
    assert_eq!(index.status().files_parsed, 1);
    first.write("events/a.txt", "");
    assert_ne!(first.snapshot(&index).unwrap().revision(), before.revision());
    assert_eq!(dump(&index.earlier(&first.roots, before.revision()).unwrap()), dump(&before));
}

#[test]
fn a_worktree_that_borrows_names_equals_a_fresh_one() {
    let [first, second] = [(); 2].map(|()| Bench::new(Freshness::Events));
    let event =
        |id| format!("country_event = {{ id = e.{id} immediate = {{ country_event = e.0 }} }}");
    for (bench, number) in [&first, &second].into_iter().flat_map(|it| (0..9).map(move |n| (it, n)))
    {
        bench.write(&format!("events/{number}.txt"), &event(number % 4));
    }
    second.write("events/1.txt", &event(2));
    fs::rename(second.path("events/3.txt"), second.path("events/moved.txt")).unwrap();
    let index = first.start();
    first.assert_current(&index);
    second.assert_current(&index);
    for (file, id) in [("1", 1), ("2", 0), ("3", 3)] {
        second.write(&format!("events/{file}.txt"), &event(id));
        second.assert_current(&index);
    }
    first.assert_current(&index);
}
