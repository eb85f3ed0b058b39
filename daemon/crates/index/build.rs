//! Derives the version of stored facts from everything that decides them, so that no change to the
//! parser, the table or the extractor can meet facts from before it.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

const SOURCES: [&str; 5] =
    ["src", "../layers/src", "../rules/data", "../rules/src", "../syntax/src"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=FACTS_VERSION={:016x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        hasher.write(&fs::read(path)?);
        return Ok(());
    }
    let mut inner =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    inner.sort();
    inner.iter().try_for_each(|path| hash(path, hasher))
}
